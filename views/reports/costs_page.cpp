#include "core/graph/print.h"
#include "core/outline/cost_table.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <fmt/format.h>

#include <QPushButton>
#include <cmath>
#include <ranges>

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
constexpr int firstMeasureColumn = 4;

std::vector<OpTable::Column> costColumns()
{
    std::vector<OpTable::Column> columns{{ReportPage::tr("What"), 170},
                                         {ReportPage::tr("Where")},
                                         {ReportPage::tr("Ops"), 52, true},
                                         {ReportPage::tr("Share"), 62, true}};
    for (const Measure& measure : measures)
        columns.push_back({ReportPage::tr(measure.title), 112, true});
    return columns;
}

struct Counted {
    std::shared_ptr<const Structure> structure;
    SummedBy by = SummedBy::Op;
    std::vector<CostRow> rows;
};

/// What the graph and its bodies cost, as a table and as the colours of the graph.
class CostsPage : public ReportPage {
public:
    explicit CostsPage(ReportHost& host)
        : ReportPage(host, "Costs"),
          m_by(new QComboBox),
          m_measure(new QComboBox),
          m_table(new OpTable("Op costs", costColumns()))
    {
        m_by->setObjectName("Sum by");
        m_by->setAccessibleName(tr("Sum by"));
        m_by->addItems({tr("By op"), tr("By type"), tr("By group")});
        m_measure->setObjectName("Colour by");
        m_measure->setAccessibleName(tr("Colour by"));
        m_measure->setToolTip(tr("What the colours and the shares are of"));
        for (const Measure& measure : measures)
            m_measure->addItem(tr(measure.title));
        auto* save = new QPushButton(tr("Save CSV…"));
        save->setObjectName("Save CSV");
        for (QWidget* control : std::initializer_list<QWidget*>{m_by, m_measure, save})
            addControl(control);
        body().addWidget(m_table);
        m_table->sortByColumn(firstMeasureColumn, Qt::DescendingOrder);
        connect(m_by, &QComboBox::currentIndexChanged, this, &CostsPage::refresh);
        connect(m_measure, &QComboBox::currentIndexChanged, this, [this](int index) {
            m_table->sortByColumn(firstMeasureColumn + index, Qt::DescendingOrder);
            showCosts();
        });
        connect(save, &QPushButton::clicked, this, &CostsPage::saveCsv);
        connect(m_table, &OpTable::chosen, this, [this](const Location& location) {
            if (!location.target.empty())
                Q_EMIT chosen(location);
        });
    }

    void refresh() override
    {
        m_root = host().root();
        host().lane().start(
            tr("Counting"),
            [structureOf = host().structure(),
             by = static_cast<SummedBy>(m_by->currentIndex())](const std::stop_token& stop) {
                const auto structure = structureOf(stop);
                return std::make_shared<const Counted>(Counted{structure, by, costRows(*structure, by)});
            },
            [this](std::shared_ptr<const Counted> counted) {
                m_counted = std::move(counted);
                showCosts();
            });
    }

    void showSelection(const Location& location) override
    {
        if (host().root() != m_root)
            refresh();
        else if (!location.target.empty())
            m_table->showOp(location);
    }

private:
    const Measure& measure() const { return measures.at(static_cast<std::size_t>(m_measure->currentIndex())); }

    void showCosts()
    {
        if (!m_counted)
            return;
        const Structure& structure = *m_counted->structure;
        std::vector<OpRow> rows;
        for (const CostRow& counted : m_counted->rows) {
            const double share = shareOf(counted.cost.*measure().amount, structure.costs.total.*measure().amount);
            const QString body = counted.graph == structure.root || m_counted->by == SummedBy::Type
                                     ? QString()
                                     : graphTitle(structure.model, counted.graph) + " › ";
            OpRow& row = rows.emplace_back(OpRow{{counted.graph, {.node = counted.node, .group = counted.group}},
                                                 {{shown(counted.title)},
                                                  {body + shown(counted.place)},
                                                  {QString::number(counted.ops), static_cast<double>(counted.ops)},
                                                  {share == 0 ? QString() : shown(shareText(share)), share}}});
            for (const Measure& each : measures) {
                const std::int64_t amount = counted.cost.*each.amount;
                row.cells.push_back({amount == 0 ? QString() : shown(each.text(amount)), static_cast<double>(amount)});
            }
        }
        m_table->setRows(std::move(rows));
        setSummary(shown(totalsText(structure)));
        colorByMeasure(structure);
    }

    void colorByMeasure(const Structure& structure)
    {
        auto highlight = std::make_shared<Highlight>(structure.model);
        const auto text = [textOf = measure().text](double amount) {
            return shown(textOf(static_cast<std::int64_t>(amount)));
        };
        if (measure().amount != &Cost::liveBytes)
            highlight->sumText = text;
        highlight->countsBodies = true;
        highlight->worstText = tr("peak of %1 ops: %2");
        double largest = 1;
        for (const auto& [index, costs] : structure.costs.graphs) {
            for (const OpCost& op : costs.ops) {
                Cost all;
                all.add(op.withBodies, costs.runs);
                if (const auto amount = static_cast<double>(all.*measure().amount); amount > 0) {
                    highlight->tints[index][op.node] = {{}, text(amount), amount};
                    largest = std::max(largest, amount);
                }
            }
        }
        for (Tint& tint : highlight->tints | std::views::join | std::views::values)
            tint.color = heatColor(std::sqrt(tint.amount / largest));
        setHighlight(std::move(highlight));
    }

    void saveCsv()
    {
        if (m_counted)
            host().save(tr("Save the Costs"), tr("Tables (*.csv)"), "costs.csv", [counted = m_counted] {
                return std::vector{Buffer::ofText(csvOf(counted->rows, counted->by, counted->structure->costs.total))};
            });
    }

    QComboBox* m_by;
    QComboBox* m_measure;
    OpTable* m_table;
    std::size_t m_root = 0;
    std::shared_ptr<const Counted> m_counted;
};

} // namespace

ReportKind costsReport()
{
    return reportKind<CostsPage>("costsReport", "&Costs");
}

} // namespace graft
