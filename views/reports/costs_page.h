#pragma once

#include "core/inspect/costs.h"
#include "views/op_table.h"
#include "views/reports/report_page.h"

class QComboBox;

namespace graft {

/// What each op of one graph costs, as a table and as the colours of the graph.
class CostsPage : public ReportPage {
    Q_OBJECT

public:
    CostsPage();

    void setCosts(Model model, std::size_t graph, GraphCosts costs);
    void showSelection(const Location& location) override { m_table->showOp(location); }

private:
    void colorByMeasure();

    QComboBox* m_measure;
    OpTable* m_table;
    Model m_model;
    std::size_t m_graph = 0;
    GraphCosts m_costs;
};

} // namespace graft
