#include "views/reports/problems_page.h"

#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>

namespace graft {

ProblemsPage::ProblemsPage(const QStringList& targets)
    : ReportPage("Problems"),
      m_target(new QComboBox),
      m_table(new OpTable("Refused ops", {{tr("Op"), 150}, {tr("Result"), 150}, {tr("Reason")}, {tr("Fixed by"), 130}}))
{
    m_target->setObjectName("Target");
    m_target->setAccessibleName(tr("Target"));
    m_target->addItems(targets);
    addControl(m_target);
    body().addWidget(m_table);
    connect(m_target, &QComboBox::activated, this, &ProblemsPage::targetChosen);
    connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
}

void ProblemsPage::setTarget(int index)
{
    m_target->setCurrentIndex(index);
}

void ProblemsPage::setProblems(const Model& model, const QString& summary, const std::vector<Problem>& problems)
{
    auto highlight = std::make_shared<Highlight>(model);
    std::vector<OpRow> rows;
    for (const auto& [index, id, cause, reason, remedy] : problems) {
        const Graph& graph = model.graph(index);
        rows.push_back({{index, {.node = id}},
                        {{shown(graph.node(id).op)}, {shown(labelOf(graph, id))}, {shown(reason)}, {shown(remedy)}}});
        highlight->tints[index][id] = {heatColor(1), shown(cause)};
    }
    m_table->setRows(std::move(rows));
    if (problems.empty())
        return showMessage(summary);
    setSummary(summary);
    setHighlight(std::move(highlight));
}

} // namespace graft
