#include "app/window/reports.h"

#include "core/data/npy.h"
#include "core/graph/print.h"
#include "core/graphdef/conversion/conversion.h"
#include "core/graphdef/dialect.h"
#include "core/targets/target.h"
#include "core/tflite/runtime_versions.h"
#include "views/reports/costs_page.h"
#include "views/reports/files_page.h"
#include "views/reports/problems_page.h"
#include "views/reports/quantization_page.h"
#include "views/reports/values_page.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QTabBar>
#include <QToolButton>

namespace graft {
namespace {

struct Problems {
    std::string summary;
    std::vector<Problem> ops;
};

Problems obstaclesIn(const Graph& graph)
{
    try {
        graphdef::toTflite(graph, graphdef::Purpose::Run);
        return {"Every op can be converted to TFLite. Targets are checked after the conversion."};
    } catch (const graphdef::CannotConvert& refusal) {
        Problems found{countText(std::ssize(refusal.obstacles()), "op") +
                       " cannot be converted to TFLite. Choose inputs and outputs that leave them out."};
        for (const auto& [node, reason] : refusal.obstacles())
            found.ops.push_back({0, node, "no TFLite form", reason});
        return found;
    }
}

Problems problemsIn(const Model& model, const std::string& targetName, const std::stop_token& stop)
{
    if (graphdef::isGraphDef(model.graph(0)))
        return obstaclesIn(model.graph(0));
    Problems found{"Choose a target to see which ops it refuses."};
    if (!targetName.empty()) {
        const targets::Target& target = targets::named(targetName);
        for (const auto& [graph, node, refusal, remedy] : target.refusedOps(model, stop))
            found.ops.push_back(
                {graph, node, std::string(refusal.cause), refusal.reason, remedy ? std::string(remedy->name) : ""});
        found.summary = target.verdictText(std::ssize(found.ops));
    }
    if (const auto oldest = tflite::oldestRuntime(model))
        found.summary += " " + tflite::oldestRuntimeText(model, *oldest);
    return found;
}

QStringList targetTitles()
{
    QStringList titles{Reports::tr("No target")};
    for (const targets::Target* target : targets::all())
        titles.append(Reports::tr("Target: %1").arg(shown(target->name)));
    return titles;
}

} // namespace

Reports::Reports(Document& document, GraphPresenter& graph, FileCommands& files)
    : m_document(document),
      m_graph(graph),
      m_files(files),
      m_values(new ValuesPage),
      m_costs(new CostsPage),
      m_problems(new ProblemsPage(targetTitles())),
      m_quantization(new QuantizationPage),
      m_attachments(new FilesPage)
{
    setObjectName("Reports");
    setDocumentMode(true);
    tabBar()->setDrawBase(false);
    for (ReportPage* page :
         std::initializer_list<ReportPage*>{m_values, m_costs, m_problems, m_quantization, m_attachments}) {
        addTab(page, page->objectName());
        connect(page, &ReportPage::chosen, &graph, &GraphPresenter::goTo);
        connect(page, &ReportPage::highlightChanged, this, &Reports::applyHighlight);
    }
    auto* close = new QToolButton;
    close->setIcon(themedIcon("close"));
    close->setToolTip(tr("Hide the reports"));
    close->setAccessibleName(close->toolTip());
    close->setFocusPolicy(Qt::NoFocus);
    setCornerWidget(close);
    connect(close, &QToolButton::clicked, this, &Reports::closeRequested);
    connect(this, &Reports::hidden, this, &Reports::applyHighlight);
    connect(this, &QTabWidget::currentChanged, this, &Reports::refresh);
    connect(&document, &Document::changed, this, &Reports::refresh);
    connect(&document, &Document::choicesChanged, this, &Reports::refresh);
    connect(&document, &Document::conversionRefused, this, [this] { open(Page::Problems); });
    connect(&document, &Document::stepAdded, this, [this] {
        if (m_document.currentStep().report)
            open(Page::Quantization);
    });
    connect(&graph, &GraphPresenter::selectionChanged, this, &Reports::followSelection);
    connect(&m_lane, &JobLane::failed, this,
            [this](const QString& message) { front().showMessage(sentence(message.toStdString())); });
    connect(&m_lane, &JobLane::cancelled, this, [this] { front().showMessage(tr("It was cancelled.")); });
    connectPages();
}

void Reports::connectPages()
{
    connect(m_values, &ValuesPage::formChanged, this, &Reports::refreshValues);
    connect(m_values, &ValuesPage::saveRequested, this, [this] {
        m_files.chooseAndWrite(tr("Save Values"), tr("NumPy array (*.npy)"),
                               shown(m_values->constant()->value().name).section('/', -1) + ".npy",
                               [constant = m_values->constant(), dequantized = m_values->wantsDequantized()] {
                                   return writeNpy(constant->tensor(dequantized));
                               });
    });
    connect(m_attachments, &FilesPage::saveRequested, this, [this](const Attachment& attachment) {
        m_files.chooseAndWrite(tr("Save"), tr("All files (*)"), shown(attachment.name),
                               [data = attachment.data] { return std::vector{data}; });
    });
    connect(m_problems, &ProblemsPage::targetChosen, this, &Reports::chooseTarget);
    connect(m_quantization, &QuantizationPage::keepInFloatRequested, &m_document, &Document::keepInFloat);
}

void Reports::open(Page page)
{
    setCurrentIndex(static_cast<int>(page));
    Q_EMIT needed();
}

int Reports::targetIndex() const
{
    const auto found = std::ranges::find(targets::all(), m_document.choices().target, &targets::Target::name);
    return found == targets::all().end() ? 0 : 1 + static_cast<int>(found - targets::all().begin());
}

void Reports::chooseTarget(int index)
{
    RuleChoices choices = m_document.choices();
    choices.target = index == 0 ? "" : targets::all().at(static_cast<std::size_t>(index - 1))->name;
    m_document.setChoices(choices);
}

void Reports::showEvent(QShowEvent* event)
{
    QTabWidget::showEvent(event);
    refresh();
}

void Reports::hideEvent(QHideEvent* event)
{
    QTabWidget::hideEvent(event);
    Q_EMIT hidden();
}

ReportPage& Reports::front() const
{
    return *static_cast<ReportPage*>(currentWidget());
}

void Reports::applyHighlight()
{
    m_graph.setHighlight(isVisible() ? front().highlight() : nullptr);
}

void Reports::refresh()
{
    m_lane.drop();
    if (!isVisible() || !m_document.isOpen())
        return;
    applyHighlight();
    switch (static_cast<Page>(currentIndex())) {
    case Page::Values:
        return refreshValues();
    case Page::Costs:
        return refreshCosts();
    case Page::Problems:
        return refreshProblems();
    case Page::Files:
        return refreshFiles();
    case Page::Quantization:
        m_quantization->setReport(m_document.model(), m_document.currentStep().report);
        return m_quantization->showSelection(m_graph.selection());
    }
}

void Reports::followSelection()
{
    if (!isVisible())
        return;
    if (currentWidget() == m_values || (currentWidget() == m_costs && m_costedGraph != m_graph.graph()))
        refresh();
    front().showSelection(m_graph.selection());
}

void Reports::refreshValues()
{
    const auto graph = m_document.model().graphs[m_graph.graph()];
    const ValueId id = constantAt(*graph, m_graph.selection().target);
    m_values->setConstant(nullptr, {});
    if (id == noValue)
        return m_lane.drop();
    m_values->showMessage({});
    m_lane.start(
        tr("Reading the values"),
        [graph, id, evaluator = m_document.runtime().evaluator(),
         dequantized = m_values->wantsDequantized()](const std::stop_token& stop) {
            const auto constant = std::make_shared<const ConstantView>(*graph, id, evaluator, stop);
            return std::pair(constant, constant->statistics(dequantized, stop));
        },
        [this](const auto& found) { m_values->setConstant(found.first, found.second); });
}

void Reports::refreshCosts()
{
    const Model model = m_document.model();
    const std::size_t index = m_costedGraph = m_graph.graph();
    m_lane.start(
        tr("Counting"), [model, index](const std::stop_token&) { return costsOf(model.graph(index)); },
        [this, model, index](GraphCosts costs) { m_costs->setCosts(model, index, std::move(costs)); });
}

void Reports::refreshProblems()
{
    const Model model = m_document.model();
    const std::string target = m_document.choices().target;
    m_problems->setTarget(targetIndex());
    m_lane.start(
        tr("Looking for problems"),
        [model, target](const std::stop_token& stop) { return problemsIn(model, target, stop); },
        [this, model](const Problems& found) { m_problems->setProblems(model, shown(found.summary), found.ops); });
}

void Reports::refreshFiles()
{
    m_lane.start(
        tr("Unpacking"), [model = m_document.model()](const std::stop_token&) { return attachmentsOf(model); },
        [this](std::vector<Attachment> attachments) { m_attachments->setAttachments(std::move(attachments)); });
}

} // namespace graft
