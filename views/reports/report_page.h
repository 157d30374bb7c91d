#pragma once

#include "views/scene/highlight.h"

#include <QWidget>

class QBoxLayout;
class QLabel;

namespace graft {

struct Location;

/// One tab under the graph: a line that sums it up, some controls beside that, and a body.
class ReportPage : public QWidget {
    Q_OBJECT

public:
    explicit ReportPage(const QString& name);

    /// How the graph is coloured while the page is in front; null for its usual colours.
    const std::shared_ptr<const Highlight>& highlight() const { return m_highlight; }
    /// Empties the page, and says why.
    void showMessage(const QString& message);
    /// Follows the selection in the graph.
    virtual void showSelection(const Location& /*location*/) {}

Q_SIGNALS:
    void highlightChanged();
    void chosen(const graft::Location& location);

protected:
    void addControl(QWidget* control);
    QBoxLayout& body() const;
    void setSummary(const QString& summary, const QString& warnings = {});
    void setHighlight(std::shared_ptr<const Highlight> highlight);

private:
    QLabel* m_summary;
    QLabel* m_warnings;
    QBoxLayout* m_heading;
    QWidget* m_body;
    QWidget* m_filler;
    std::shared_ptr<const Highlight> m_highlight;
};

} // namespace graft
