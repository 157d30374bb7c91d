#pragma once

#include "core/probe/evaluation.h"
#include "core/session/session.h"
#include "views/job_lane.h"
#include "views/panels/inspector_pages.h"
#include "views/scene/highlight.h"

#include <QWidget>

class QBoxLayout;
class QLabel;

namespace graft {

class RuleBook;

/// How a step does on the user's data, or else why that is not known.
struct StepAccuracy {
    std::shared_ptr<const Evaluation> evaluation;
    QString failure;
};

/// What a report may ask of the workspace that shows it.
class ReportHost {
public:
    using Contents = std::function<std::vector<Buffer>()>;

    virtual ~ReportHost() = default;

    virtual const Step& step() const = 0;
    /// The whole history, from the original on.
    virtual std::vector<SharedStep> steps() const = 0;
    virtual Location selection() const = 0;
    /// Of the graph on the canvas. The function blocks, so it is for a job.
    virtual std::function<std::shared_ptr<const Structure>(const std::stop_token&)> structure() const = 0;
    virtual std::size_t root() const = 0;
    virtual const RuleChoices& choices() const = 0;
    virtual Runtime& runtime() = 0;
    /// Its job is dropped when the step or the tab changes, and the page shows a failure.
    virtual JobLane& lane() = 0;
    /// Of the current step; empty while it waits for its turn.
    virtual std::optional<StepAccuracy> accuracy() const = 0;
    virtual void chooseLabels() = 0;
    /// Shows the values for one sample of the data.
    virtual void openSample(std::int64_t index) = 0;
    virtual void setChoices(RuleChoices choices) = 0;
    virtual void apply(const Command& command) = 0;
    virtual RuleBook& ruleBook() = 0;
    /// With a `name` to suggest, it is a file to write.
    virtual void chooseFile(const QString& title, const QString& filter, const QString& name,
                            std::function<void(const QString&)> use) = 0;
    virtual void redoStep(const Command& command) = 0;
    virtual void save(const QString& title, const QString& filter, const QString& name, Contents contents) = 0;
};

/// One tab under the graph: a line that sums it up, some controls beside that, and a body.
class ReportPage : public QWidget {
    Q_OBJECT

public:
    ReportPage(ReportHost& host, const QString& name);

    /// Shows the host's current step.
    virtual void refresh() = 0;

    /// How the graph is coloured while the page is in front; null for its usual colours.
    const std::shared_ptr<const Highlight>& highlight() const { return m_highlight; }
    /// Empties the page, and says why.
    void showMessage(const QString& message);
    /// Follows the selection in the graph.
    virtual void showSelection(const Location& /*location*/) {}
    /// For the next `refresh`.
    virtual void chooseSample(std::int64_t /*index*/) {}
    virtual void chooseBaseline(int /*step*/) {}

Q_SIGNALS:
    void highlightChanged();
    void chosen(const graft::Location& location);

protected:
    ReportHost& host() const { return m_host; }
    void addControl(QWidget* control);
    QBoxLayout& body() const;
    void setSummary(const QString& summary, const QString& warnings = {});
    void setHighlight(std::shared_ptr<const Highlight> highlight);

private:
    ReportHost& m_host;
    QLabel* m_summary;
    QLabel* m_warnings;
    QBoxLayout* m_heading;
    QWidget* m_body;
    QWidget* m_filler;
    std::shared_ptr<const Highlight> m_highlight;
};

struct ReportKind {
    const char* actionName;
    const char* menuText;
    ReportPage* (*make)(ReportHost&);
};

template <typename Page>
ReportKind reportKind(const char* actionName, const char* menuText)
{
    return {actionName, menuText, [](ReportHost& host) -> ReportPage* { return new Page(host); }};
}

std::vector<ReportKind> reportKinds();

} // namespace graft
