#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>

namespace graft {
namespace {

struct Problems {
    std::string summary;
    Diagnostics list;
};

Problems problemsIn(const Model& model, const std::string& targetName, const std::stop_token& stop)
{
    if (const auto& conversion = formatOf(model).conversion; !formatOf(model).offersTargets) {
        const std::string_view title = conversion.value().target->title;
        try {
            conversion->convert(model.graph(0), Conversion::Purpose::Run);
            return {fmt::format("Every op can be converted to {}. Targets are checked after the conversion.", title)};
        } catch (const CannotConvert& refusal) {
            return {fmt::format("{} cannot be converted to {}. Choose inputs and outputs that leave them out.",
                                countText(std::ssize(*refusal.obstacles), "op"), title),
                    *refusal.obstacles};
        } catch (const Error& error) {
            return {sentence(error).toStdString()};
        }
    }
    Problems found{"Choose a target to see which ops it refuses."};
    if (!targetName.empty()) {
        found.list = targets::named(targetName).refusedOps(model, stop);
        found.summary = targets::named(targetName).verdictText(std::ssize(found.list));
    }
    if (const auto oldest = tflite::oldestRuntime(model))
        found.summary += " " + tflite::oldestRuntimeText(model, *oldest);
    return found;
}

/// The warnings of the step, and the ops that a target refuses or that are in the way of a conversion.
class ProblemsPage : public ReportPage {
public:
    explicit ProblemsPage(ReportHost& host)
        : ReportPage(host, "Problems"),
          m_target(new QComboBox),
          m_table(
              new OpTable("Refused ops", {{tr("Op"), 150}, {tr("Result"), 150}, {tr("Reason")}, {tr("Fixed by"), 130}}))
    {
        m_target->setObjectName("Target");
        m_target->setAccessibleName(tr("Target"));
        m_target->addItem(tr("No target"), "");
        for (const targets::Target* target : targets::all())
            m_target->addItem(tr("Target: %1").arg(shown(target->name)), shown(target->name));
        addControl(m_target);
        body().addWidget(m_table);
        connect(m_target, &QComboBox::activated, this, [this, &host] {
            RuleChoices choices = host.choices();
            choices.target = m_target->currentData().toString().toStdString();
            host.setChoices(choices);
        });
        connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
    }

    void refresh() override
    {
        const std::string target = host().choices().target;
        m_target->setCurrentIndex(m_target->findData(shown(target)));
        host().lane().start(tr("Looking for problems"), std::bind_front(problemsIn, host().step().model, target),
                            std::bind_front(&ProblemsPage::setProblems, this));
    }

    void showSelection(const Location& location) override { m_table->showOp(location); }

private:
    void setProblems(const Problems& found)
    {
        const Step& step = host().step();
        auto highlight = std::make_shared<Highlight>(step.model);
        std::vector<OpRow> rows;
        Diagnostics all = step.warnings;
        append(all, found.list);
        for (const auto& [code, message, index, id, cure] : all) {
            const Graph& graph = step.model.graph(index);
            const bool hasOp = graph.has(id);
            rows.push_back({{index, {.node = hasOp ? id : noNode}},
                            {{hasOp ? shown(graph.node(id).op) : "–"},
                             {hasOp ? shown(labelOf(graph, id)) : ""},
                             {shown(message)},
                             {shown(cure)}}});
            if (hasOp)
                highlight->tints[index][id] = {heatColor(1), shown(code).replace('-', ' ')};
        }
        m_table->setRows(std::move(rows));
        if (all.empty())
            return showMessage(shown(found.summary));
        setSummary((step.warnings.empty() ? ""
                                          : shown(fmt::format("“{}” has {}. ", step.title,
                                                              countText(std::ssize(step.warnings), "warning")))) +
                   shown(found.summary));
        setHighlight(std::ranges::all_of(highlight->tints, &Tints::empty) ? nullptr : std::move(highlight));
    }

    QComboBox* m_target;
    OpTable* m_table;
};

} // namespace

ReportKind problemsReport()
{
    return reportKind<ProblemsPage>("problemsReport", "Pro&blems");
}

} // namespace graft
