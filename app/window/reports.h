#pragma once

#include "app/window/file_commands.h"
#include "app/window/graph_presenter.h"

#include <QTabWidget>

namespace graft {

class CostsPage;
class FilesPage;
class ProblemsPage;
class QuantizationPage;
class ReportPage;
class ValuesPage;

/// The tabs under the graph. Only the one in front is kept up to date, and it colours the graph.
class Reports : public QTabWidget {
    Q_OBJECT

public:
    enum class Page : std::uint8_t { Values, Costs, Problems, Quantization, Files };

    Reports(Document& document, GraphPresenter& graph, FileCommands& files);

    JobLane& lane() { return m_lane; }
    void open(Page page);
    /// Zero for none, and then in the order of the targets.
    int targetIndex() const;
    void chooseTarget(int index);

Q_SIGNALS:
    /// They should be in sight.
    void needed();
    void closeRequested();
    void hidden();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    ReportPage& front() const;
    void connectPages();
    void refresh();
    void applyHighlight();
    void followSelection();
    void refreshValues();
    void refreshCosts();
    void refreshProblems();
    void refreshFiles();

    Document& m_document;
    GraphPresenter& m_graph;
    FileCommands& m_files;
    ValuesPage* m_values;
    CostsPage* m_costs;
    ProblemsPage* m_problems;
    QuantizationPage* m_quantization;
    FilesPage* m_attachments;
    /// The graph that the costs are of.
    std::size_t m_costedGraph = 0;
    JobLane m_lane;
};

} // namespace graft
