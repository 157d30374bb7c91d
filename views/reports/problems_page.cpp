#include "core/check/gpu_run.h"
#include "core/formats/tflite/ops/runtime_versions.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "core/session/advice.h"
#include "views/dialogs/shape_fields.h"
#include "views/reports/op_table.h"
#include "views/reports/report_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace graft {
namespace {

struct Problems {
    std::string summary;
    Advice advice;
};

Problems problemsIn(const Model& model, const std::string& target, const Evaluator& evaluator,
                    const std::stop_token& stop)
{
    if (!formatOf(model).offersTargets) {
        const std::string_view title = formatOf(model).conversion.value().target->title;
        try {
            const Advice advice = adviceForConverting(model, stop);
            return {
                advice.refused.empty()
                    ? fmt::format("Every op can be converted to {}. Targets are checked after the conversion.", title)
                    : fmt::format("{} cannot be converted to {}. Choose inputs and outputs that leave them out.",
                                  countText(std::ssize(advice.refused), "op"), title),
                advice};
        } catch (const Error& error) {
            return {sentence(error).toStdString()};
        }
    }
    Problems found{"Choose a target to see which ops it refuses."};
    if (!target.empty()) {
        found.advice = adviceFor(model, target, evaluator, stop);
        found.summary = targets::named(target).verdictText(std::ssize(found.advice.refused));
    }
    if (const auto oldest = tflite::oldestRuntime(model))
        found.summary += " " + tflite::oldestRuntimeText(model, *oldest);
    return found;
}

/// The warnings of the step, the ops that a target refuses or that are in the way of a conversion, and what helps.
class ProblemsPage : public ReportPage {
public:
    explicit ProblemsPage(ReportHost& host)
        : ReportPage(host, "Problems"),
          m_target(new QComboBox),
          m_fixAll(new QPushButton(tr("Fix All"))),
          m_runOnGpu(new QPushButton(tr("Run on the GPU"))),
          m_offers(new QWidget),
          m_table(
              new OpTable("Refused ops", {{tr("Op"), 150}, {tr("Result"), 150}, {tr("Reason")}, {tr("Fixed by"), 130}}))
    {
        m_target->setObjectName("Target");
        m_target->setAccessibleName(tr("Target"));
        m_target->addItem(tr("No target"), "");
        for (const targets::Target* target : targets::all())
            m_target->addItem(tr("Target: %1").arg(shown(target->name)), shown(target->name));
        m_fixAll->setObjectName("Fix All");
        m_runOnGpu->setObjectName("Run on the GPU");
        m_runOnGpu->setToolTip(tr("Run it on this machine's Vulkan driver, and compare with the CPU"));
        for (QWidget* control : std::initializer_list<QWidget*>{m_fixAll, m_runOnGpu, m_target})
            addControl(control);
        (new QVBoxLayout(m_offers))->setContentsMargins(12, 0, 8, 6);
        body().setDirection(QBoxLayout::TopToBottom);
        body().setSpacing(0);
        body().addWidget(m_offers);
        body().addWidget(m_table, 1);

        connect(m_target, &QComboBox::activated, this, [this, &host] {
            RuleChoices choices = host.choices();
            choices.target = m_target->currentData().toString().toStdString();
            host.setChoices(choices);
        });
        connect(m_fixAll, &QPushButton::clicked, this,
                [&host] { host.apply(commands::applyRules({}, host.choices())); });
        connect(m_runOnGpu, &QPushButton::clicked, this, &ProblemsPage::askTheGpu);
        connect(m_table, &OpTable::chosen, this, &ReportPage::chosen);
    }

    void refresh() override
    {
        const std::string target = host().choices().target;
        m_target->setCurrentIndex(m_target->findData(shown(target)));
        m_fixAll->hide();
        m_runOnGpu->hide();
        setOffers({});
        host().lane().start(tr("Looking for problems"),
                            std::bind_front(problemsIn, host().step().model, target, host().runtime().evaluator()),
                            std::bind_front(&ProblemsPage::setProblems, this));
    }

    void showSelection(const Location& location) override { m_table->showOp(location); }

private:
    void setProblems(const Problems& found)
    {
        const Step& step = host().step();
        const std::int64_t cured = found.advice.curedCount();
        m_fixAll->setVisible(cured > 0);
        m_fixAll->setToolTip(
            tr("Optimize for the target, which fixes %1 of %2").arg(cured).arg(found.advice.refused.size()));
        m_runOnGpu->setVisible(host().choices().target == targets::gpu().name && formatOf(step.model).offersTargets);
        setOffers(found.advice.offers);

        auto highlight = std::make_shared<Highlight>(step.model);
        highlight->worstText = tr("%1 problems, such as: %2");
        std::vector<OpRow> rows;
        Diagnostics all = step.warnings;
        append(all, found.advice.refused);
        for (const auto& [code, message, index, id, cure] : all) {
            const Graph& graph = step.model.graph(index);
            const bool hasOp = graph.has(id);
            rows.push_back({{index, {.node = hasOp ? id : noNode}},
                            {{hasOp ? shown(graph.node(id).op) : "–"},
                             {hasOp ? shown(labelOf(graph, id)) : ""},
                             {shown(message)},
                             {shown(cure)}}});
            if (hasOp)
                highlight->tints[index][id] = {heatColor(1), shown(message)};
        }
        m_table->setRows(std::move(rows));
        m_hasRows = !all.empty();
        if (!m_hasRows)
            return showMessage(shown(found.summary));
        setSummary((step.warnings.empty() ? ""
                                          : shown(fmt::format("“{}” has {}. ", step.title,
                                                              countText(std::ssize(step.warnings), "warning")))) +
                   shown(found.summary));
        setHighlight(std::ranges::all_of(highlight->tints, &Tints::empty) ? nullptr : std::move(highlight));
    }

    void setOffers(const std::vector<Offer>& offers)
    {
        // One of them may be sending its signal.
        for (QWidget* row : m_offers->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
            row->hide();
            row->deleteLater();
        }
        for (const Offer& offer : offers) {
            auto* row = new QWidget;
            QLabel* reason = plainLabel("warning");
            reason->setText(shown(offer.reason));
            reason->setWordWrap(true);
            auto* button = new QPushButton(shown(offer.title).replace('&', "&&") + (offer.isReady() ? "" : "…"));
            button->setObjectName(shown(offer.title));
            auto* parts = new QHBoxLayout(row);
            parts->setContentsMargins({});
            parts->addWidget(reason, 1);
            parts->addWidget(button);
            m_offers->layout()->addWidget(row);
            connect(button, &QPushButton::clicked, this,
                    [this, offer] { offer.isReady() ? host().apply(offer.command) : askForSizes(offer); });
        }
        m_offers->setVisible(!offers.empty());
    }

    void askForSizes(const Offer& offer)
    {
        auto* form =
            new FormDialog(*window(), shown(offer.title),
                           tr("Put the size that the device will use in the place of each question mark."), tr("Pin"));
        std::vector<std::pair<std::string, const QLineEdit*>> fields;
        fields.reserve(offer.shapes.size());
        for (const auto& [name, shape] : offer.shapes)
            fields.emplace_back(name, addShapeField(*form, name, shape));
        form->ask([this, fields] {
            std::vector<std::pair<std::string, Shape>> shapes;
            for (const auto& [name, field] : fields) {
                if (dynamicCount(shapes.emplace_back(name, edits::parseShape(field->text().toStdString())).second) > 0)
                    fail("'{}' still has a size that is open", name);
            }
            host().apply(commands::setShapes(shapes));
        });
    }

    void askTheGpu()
    {
        const auto work = [model = host().step().model, data = host().choices().data](const std::stop_token& stop) {
            try {
                return runOnGpu(model, data.open(), stop).text();
            } catch (const RuntimeUnavailable& error) {
                return fmt::format("It was not run on the GPU: {}.", error.what());
            }
        };
        host().lane().start(tr("Running on the GPU"), work, [this](const std::string& text) {
            m_hasRows ? setSummary(shown(text)) : showMessage(shown(text));
        });
    }

    QComboBox* m_target;
    QPushButton* m_fixAll;
    QPushButton* m_runOnGpu;
    QWidget* m_offers;
    OpTable* m_table;
    bool m_hasRows = false;
};

} // namespace

ReportKind problemsReport()
{
    return reportKind<ProblemsPage>("problemsReport", "Pro&blems");
}

} // namespace graft
