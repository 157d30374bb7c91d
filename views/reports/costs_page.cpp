#include "core/graph/print.h"
#include "core/inspect/costs.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <fmt/format.h>

#include <cmath>

namespace graft {
namespace {

struct Measure {
    const char* title;
    std::int64_t Cost::*amount;
    std::string (*text)(std::int64_t);
};

constexpr std::array<Measure, 4> measures{{
    {"Multiply-adds", &Cost::multiplyAccumulates, amountText},
    {"Parameters", &Cost::parameters, amountText},
    {"Weights", &Cost::weightBytes, byteText},
    {"Live memory", &Cost::liveBytes, byteText},
}};
constexpr int firstMeasureColumn = 2;

std::vector<OpTable::Column> costColumns()
{
    std::vector<OpTable::Column> columns{{ReportPage::tr("Op"), 170}, {ReportPage::tr("Result")}};
    for (const Measure& measure : measures)
        columns.push_back({ReportPage::tr(measure.title), 104, true});
    return columns;
}

/// What each op of one graph costs, as a table and as the colours of the graph.
class CostsPage : public ReportPage {
public:
    explicit CostsPage(ReportHost& host)
        : ReportPage(host, "Costs"), m_measure(new QComboBox), m_table(new OpTable("Op costs", costColumns()))
    {
        m_measure->setObjectName("Colour by");
        m_measure->setAccessibleName(tr("Colour by"));
        for (const Measure& measure : measures)
            m_measure->addItem(tr("Colour by %1").arg(tr(measure.title).toLower()));
        addControl(m_measure);
        body().addWidget(m_table);
        m_table->sortByColumn(firstMeasureColumn, Qt::DescendingOrder);
        connect(m_measure, &QComboBox::currentIndexChanged, this, [this](int index) {
            m_table->sortByColumn(firstMeasureColumn + index, Qt::DescendingOrder);
            colorByMeasure();
        });
        connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
    }

    void refresh() override
    {
        m_graph = host().selection().graph;
        host().lane().start(
            tr("Counting"),
            [graph = host().step().model.graphs[m_graph]](const std::stop_token&) { return costsOf(*graph); },
            [this, model = host().step().model](GraphCosts costs) { setCosts(model, std::move(costs)); });
    }

    void showSelection(const Location& location) override
    {
        location.graph == m_graph ? m_table->showOp(location) : refresh();
    }

private:
    void setCosts(Model model, GraphCosts costs)
    {
        m_model = std::move(model);
        m_costs = std::move(costs);
        const Graph& own = m_model.graph(m_graph);
        std::vector<OpRow> rows;
        for (const auto& [id, cost] : m_costs.ops) {
            OpRow& row = rows.emplace_back(
                OpRow{{m_graph, {.node = id}}, {{shown(own.node(id).op)}, {shown(labelOf(own, id))}}});
            for (const Measure& measure : measures) {
                const std::int64_t amount = cost.*measure.amount;
                row.cells.push_back(
                    {amount == 0 ? QString() : shown(measure.text(amount)), static_cast<double>(amount)});
            }
        }
        m_table->setRows(std::move(rows));
        const Cost& total = m_costs.total;
        setSummary(shown(fmt::format("{} multiply-adds · {} parameters in {} · {} of activations at the peak{}",
                                     amountText(total.multiplyAccumulates), amountText(total.parameters),
                                     byteText(total.weightBytes), byteText(total.liveBytes),
                                     m_costs.peak == noNode ? "" : ", in " + own.node(m_costs.peak).op)));
        colorByMeasure();
    }

    void colorByMeasure()
    {
        if (m_model.graphs.empty())
            return;
        const Measure& measure = measures.at(static_cast<std::size_t>(m_measure->currentIndex()));
        std::int64_t largest = 1;
        for (const auto& [id, cost] : m_costs.ops)
            largest = std::max(largest, cost.*measure.amount);
        auto highlight = std::make_shared<Highlight>(m_model);
        for (const auto& [id, cost] : m_costs.ops) {
            if (const std::int64_t amount = cost.*measure.amount; amount > 0)
                highlight->tints[m_graph][id] = {
                    heatColor(std::sqrt(static_cast<double>(amount) / static_cast<double>(largest))),
                    shown(measure.text(amount))};
        }
        setHighlight(std::move(highlight));
    }

    QComboBox* m_measure;
    OpTable* m_table;
    Model m_model;
    std::size_t m_graph = 0;
    GraphCosts m_costs;
};

} // namespace

ReportKind costsReport()
{
    return reportKind<CostsPage>("costsReport", "&Costs");
}

} // namespace graft
