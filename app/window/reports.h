#pragma once

#include "app/window/accuracies.h"
#include "app/window/file_commands.h"
#include "app/window/graph_presenter.h"
#include "views/reports/report_page.h"

#include <QTabWidget>

namespace graft {

/// The tabs under the graph. Only the one in front is kept up to date, and it colours the graph.
class Reports : public QTabWidget, private ReportHost {
    Q_OBJECT

public:
    Reports(Document& document, GraphPresenter& graph, FileCommands& files, Accuracies& accuracies, RuleBook& ruleBook);

    void open(const QString& name);
    void open(int index);
    void timeAgainstOriginal();

Q_SIGNALS:
    /// They should be in sight.
    void needed();
    void closeRequested();
    void hidden();

private:
    const Step& step() const override { return m_document.currentStep(); }
    std::vector<SharedStep> steps() const override;
    Location selection() const override { return m_graph.selection(); }
    std::function<std::shared_ptr<const Structure>(const std::stop_token&)> structure() const override
    {
        return std::bind_front(&Outliner::structureOf, m_graph.outliner(), m_document.model(), root());
    }
    std::size_t root() const override { return m_graph.root(); }
    const RuleChoices& choices() const override { return m_document.choices(); }
    Runtime& runtime() override { return m_document.runtime(); }
    JobLane& lane() override { return m_lane; }
    std::optional<StepAccuracy> accuracy() const override
    {
        return m_accuracies.of(m_document.step(m_document.currentIndex()));
    }
    void chooseLabels() override { m_files.chooseLabels(std::bind_front(&Accuracies::setLabels, &m_accuracies)); }
    void openSample(std::int64_t index) override;
    void setChoices(RuleChoices choices) override { m_document.setChoices(std::move(choices)); }
    void apply(const Command& command) override { m_document.apply(command); }
    RuleBook& ruleBook() override { return m_ruleBook; }
    void chooseFile(const QString& title, const QString& filter, const QString& name, FileCommands::Chosen use) override
    {
        name.isEmpty() ? m_files.chooseInput(title, filter, std::move(use))
                       : m_files.chooseOutput(title, {filter}, name, std::move(use));
    }
    void redoStep(const Command& command) override { m_document.redoStep(command); }
    void save(const QString& title, const QString& filter, const QString& name, Contents contents) override
    {
        m_files.chooseAndWrite(title, filter, name, std::move(contents));
    }

    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    ReportPage& front() const { return *static_cast<ReportPage*>(currentWidget()); }
    void makePages();
    void refresh();
    void applyHighlight();

    Document& m_document;
    GraphPresenter& m_graph;
    FileCommands& m_files;
    Accuracies& m_accuracies;
    RuleBook& m_ruleBook;
    JobLane m_lane{m_document.jobs()};
};

} // namespace graft
