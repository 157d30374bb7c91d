#include "app/window/workspace.h"

#include "app/window/setting_dialogs.h"
#include "app/window/settings.h"
#include "core/graph/names.h"
#include "core/graph/print.h"
#include "views/canvas/breadcrumb.h"
#include "views/dialogs/messages.h"
#include "views/panels/history_rows.h"
#include "views/scene/text.h"

#include <QAction>
#include <QActionGroup>
#include <QMenu>

namespace graft {

Workspace::Workspace(QWidget& window, const Actions& actions, SceneSource& scenes, RuleBook& ruleBook)
    : m_window(window), m_actions(actions), m_scenes(scenes), m_ruleBook(ruleBook)
{
    m_views.pages->addWidget(m_views.graph);
    m_views.pages->addWidget(m_views.diff);
    for (const auto& [list, title] : std::initializer_list<std::pair<QWidget*, QString>>{
             {m_views.matches, tr("Matches")}, {m_views.changes, tr("Changes")}, {m_views.search, tr("Find")}}) {
        list->setObjectName(title);
        m_views.lists->addWidget(list);
    }
    m_views.details->addWidget(m_views.inspector);
    m_views.details->addWidget(m_views.outline);
    m_views.details->setSizes({600, 400});
    m_views.details->setChildrenCollapsible(false);
    m_views.details->setHandleWidth(1);
    m_views.graphs->setObjectName("Subgraphs");
    m_views.graphs->setAccessibleName(tr("Subgraph or signature"));
    m_views.inspector->setEditMenu(actions.selectionMenu);
    m_document.setChoices({.runtime = chosenRuntime(), .own = ruleBook.rules()});
    connectViews();
    connectSurgery();
    restyle();
}

Workspace::~Workspace()
{
    m_document.jobs().disconnect();
    m_document.jobs().finishAll();
    // The views go last, and still signal as they do.
    for (const QObject* view : m_window.findChildren<QObject*>())
        view->disconnect(this);
}

void Workspace::setInFront(bool isInFront)
{
    m_bindings = isInFront ? std::make_unique<QObject>() : nullptr;
    if (!isInFront)
        return;
    bindFileActions();
    bindStepActions();
    bindCheckActions();
    bindViewActions();
    m_edits.bind(*m_bindings);
    m_surgery.bind(*m_bindings);
    connect(&m_ruleBook, &RuleBook::failed, m_bindings.get(),
            [this](const QString& message) { Q_EMIT m_document.failed(message); });
    m_folding.bind(*m_bindings);
    refreshActions();
    frontCanvas().setFocus();
}

void Workspace::runOn(const QString& samples)
{
    m_checks.useData(samples, [this] {
        Q_EMIT m_document.noticed(tr("The model now runs, and is checked, on %1.").arg(inputsText()));
        m_reports.open("Values");
    });
}

void Workspace::restyle()
{
    const auto longEdges = m_actions.longEdges->actions().indexOf(m_actions.longEdges->checkedAction());
    m_graph.setOptions({static_cast<layout::LongEdges>(std::max<qsizetype>(longEdges, 0)),
                        m_actions.leftToRight->isChecked(), m_actions.showNames->isChecked(),
                        m_actions.showAttributes->isChecked()});
    m_graph.setFoldsLargeGraphs(!m_actions.folds.opensUnfolded->isChecked());
    m_views.diff->setSideBySide(m_actions.sideBySide->isChecked());
    m_diff.redraw();
    showHistory();
}

void Workspace::connectViews()
{
    connect(&m_sourceWatcher, &SourceWatcher::sourceLost, &m_recovery, &Recovery::keepSource);
    connect(&m_document, &Document::choiceNeeded, this, [this](const Command& command, const QString& question) {
        if (command.kind == "quantize")
            askToQuantize(m_window, m_document, m_files, command, question);
        else
            askForSampleFormat(m_window, m_document, question,
                               [this, command] { m_document.apply(withData(command, m_document.choices().data)); });
    });
    connect(&m_document, &Document::opened, this, [this] { setDiffShown(false); });
    connect(&m_document, &Document::changed, this, &Workspace::showHistory);
    connect(&m_document.jobs(), &Jobs::changed, this, &Workspace::refreshState);
    connect(&m_document.jobs(), &Jobs::cancelled, this,
            [this](const QString& label) { Q_EMIT m_document.noticed(tr("“%1” was cancelled.").arg(label)); });
    connect(&m_checks, &Checks::verdictsChanged, this, &Workspace::showHistory);
    connect(&m_accuracies, &Accuracies::changed, this, &Workspace::showHistory);
    connect(&m_checks, &Checks::dataChanged, this, [this](const QStringList& warnings) {
        const QString text = tr("The whole model is checked on %1.").arg(inputsText());
        Q_EMIT m_document.noticed(text);
        if (!warnings.isEmpty())
            showMessage(m_window, QMessageBox::Information, text, warnings.join('\n'));
    });
    connect(&m_reports, &Reports::needed, this, [this] { setDiffShown(false); });

    const HistoryPanel* history = m_views.history.get();
    connect(history, &HistoryPanel::warningsRequested, this, [this](int index) {
        m_document.goTo(index);
        m_reports.open("Problems");
    });
    connect(history, &HistoryPanel::stepChosen, &m_document, &Document::goTo);
    connect(history, &HistoryPanel::takeOutRequested, &m_document, &Document::takeOut);
    connect(history, &HistoryPanel::diffRequested, this, [this](int from, int to) {
        setDiffShown(true);
        m_diff.show(from, to);
    });
    connect(&m_diff, &DiffPresenter::needed, this, [this] { setDiffShown(true); });
    connect(m_views.diff, &DiffView::sideBySideChosen, m_actions.sideBySide, &QAction::trigger);
    connect(m_views.diff, &DiffView::picked, this, &Workspace::refreshActions);
    connect(m_views.changes, &ChangeList::choiceChanged, this, &Workspace::refreshActions);

    Canvas& canvas = m_views.graph->canvas();
    connect(&canvas, &Canvas::menuRequested, this,
            [this](const QPoint& position) { m_actions.selectionMenu->popup(position); });
    connect(&canvas, &Canvas::tagClicked, this, [this] { showList(m_views.matches); });
    connect(m_views.search, &SearchBox::closed, this, [this, &canvas] {
        m_views.lists->setCurrentWidget(m_views.matches);
        canvas.setFocus();
    });
    connect(m_views.matches, &MatchesPanel::choiceChanged, this, &Workspace::refreshActions);
    connect(&m_graph, &GraphPresenter::selectionChanged, this, &Workspace::refreshActions);
    connect(&m_graph, &GraphPresenter::sceneShown, this, &Workspace::refreshActions);
    connect(&m_views.graph->breadcrumb(), &Breadcrumb::callerChosen, &m_graph, &GraphPresenter::enter);
    connect(&m_graph, &GraphPresenter::navigated, this, [this] { setDiffShown(false); });
}

void Workspace::connectSurgery()
{
    connect(&m_ruleBook, &RuleBook::changed, this, [this] {
        RuleChoices choices = m_document.choices();
        choices.own = m_ruleBook.rules();
        const RuleList rules = choices.rules();
        std::erase_if(choices.skipped, [&](const std::string& name) { return !findNamed(rules, name, &Rule::name); });
        m_document.setChoices(choices);
    });
    connect(&m_surgery, &SurgeryCommands::patternMade, this, [this](const QString& pattern) {
        showList(m_views.search);
        m_views.search->find(pattern);
    });
    connect(&m_surgery, &SurgeryCommands::ruleMade, this, [this](const QString& rule) {
        m_ruleBook.addRule(rule);
        m_reports.open("Rules");
    });
}

QString Workspace::inputsText() const
{
    const std::filesystem::path& path = m_document.choices().data.path;
    return path.empty() ? tr("seeded random inputs") : shown(path.filename().string());
}

void Workspace::showHistory()
{
    if (!m_document.isOpen())
        return;
    std::vector<HistoryRow> rows;
    rows.reserve(static_cast<std::size_t>(m_document.stepCount()));
    for (int index = 0; index < m_document.stepCount(); ++index) {
        const SharedStep& step = m_document.step(index);
        rows.emplace_back(rowOf(*step, m_checks.verdictOf(step))).accuracy = m_accuracies.textFor(step);
    }
    m_views.history->setHistory(rows, m_document.currentIndex());
    const ModelSize& original = rows.front().size;
    const ModelSize& now = m_document.step(m_document.currentIndex())->size;
    m_views.summary->setText(
        shown(original == now ? fmt::format("{} · {} of weights", countText(now.ops, "op"), byteText(now.weightBytes))
                              : fmt::format("{} → {} · {} → {} of weights", original.ops, countText(now.ops, "op"),
                                            byteText(original.weightBytes), byteText(now.weightBytes))));
}

void Workspace::showList(QWidget* list)
{
    m_views.lists->setCurrentWidget(list);
    Q_EMIT listNeeded();
}

void Workspace::setDiffShown(bool isShown)
{
    if (isShown != isDiffShown()) {
        m_views.pages->setCurrentIndex(isShown ? 1 : 0);
        // What is chosen in the diff is not what an edit would change.
        m_views.inspector->setEditMenu(isShown ? nullptr : m_actions.selectionMenu);
        if (isShown) {
            Q_EMIT diffShown();
            showList(m_views.changes);
            m_diff.showCurrentStep();
        } else {
            m_views.lists->setCurrentWidget(m_views.matches);
            m_diff.hide();
            m_graph.inspectSelection();
        }
        if (m_bindings)
            (isShown ? static_cast<QWidget*>(m_views.changes) : &m_views.graph->canvas())->setFocus();
    }
    refreshActions();
}

Canvas& Workspace::frontCanvas() const
{
    return isDiffShown() ? m_views.diff->front() : m_views.graph->canvas();
}

void Workspace::refreshState()
{
    m_views.matches->setCanApply(m_document.canApply());
    refreshActions();
    Q_EMIT stateChanged();
}

} // namespace graft
