#include "app/window/workspace.h"

#include "app/window/setting_dialogs.h"
#include "core/graph/print.h"
#include "core/io/format.h"
#include "views/dialogs/messages.h"
#include "views/panels/history_rows.h"
#include "views/scene/text.h"

#include <QActionGroup>
#include <QMenu>

namespace graft {

Workspace::Workspace(QWidget& window, const Actions& actions, SceneSource& scenes)
    : m_window(window), m_actions(actions), m_scenes(scenes)
{
    m_views.pages->addWidget(m_views.graph);
    m_views.pages->addWidget(m_views.diff);
    m_views.inspector->setEditMenu(actions.selectionMenu);
    m_views.graph->canvas().showMessage(tr("Drop a .tflite model or a frozen graph here, or open one with Ctrl+O."));
    connectActions();
    connectChecks();
    connectViews();
    refreshState();
}

Workspace::~Workspace()
{
    m_document.jobs().disconnect();
    m_document.jobs().finishAll();
    // The views outlive it, and still signal as they go.
    for (const QObject* view : m_window.findChildren<QObject*>())
        view->disconnect(this);
}

void Workspace::restyle()
{
    showHistory();
    if (m_actions.showDiff->isChecked())
        m_diff.showCurrentStep();
}

void Workspace::connectActions()
{
    const auto on = [this](const QAction* action, auto handler) {
        connect(action, &QAction::triggered, this, handler);
    };
    on(m_actions.open, [this] { m_files.chooseAndOpen(); });
    on(m_actions.openSample, [this] { m_files.open({}); });
    on(m_actions.exportModel, [this] { m_files.chooseAndExportModel(); });
    on(m_actions.exportPicture, [this] { m_files.chooseAndExportPicture(frontCanvas()); });
    on(m_actions.compare, [this] {
        m_files.chooseModel(tr("Compare with a File"), [this](const QString& path) { m_diff.compareWith(path); });
    });
    on(m_actions.openRecipe, [this] { m_files.chooseAndReplayRecipe(); });
    on(m_actions.saveRecipe, [this] { m_files.chooseAndSaveRecipe(); });
    on(m_actions.convert, [this] { m_document.apply({"convert"}); });
    on(m_actions.optimizeAndConvert, [this] { m_document.optimizeAndConvert(); });
    on(m_actions.quantize, [this] { askToQuantize(m_window, m_document, m_files); });
    on(m_actions.undo, [this] { m_document.goTo(m_document.currentIndex() - 1); });
    on(m_actions.redo, [this] { m_document.goTo(m_document.currentIndex() + 1); });
    on(m_actions.fakeQuantSettings, [this] { askForFakeQuantSettings(m_window, m_document); });
    on(m_actions.sampleFormat, [this] { askForSampleFormat(m_window, m_document); });
    on(m_actions.edits.showValues, [this] { m_reports.open("Values"); });
    for (int tab = 0; const QAction* action : m_actions.reports)
        on(action, [this, name = m_reports.tabText(tab++)] { m_reports.open(name); });
    connect(m_actions.targets, &QActionGroup::triggered, this, [this](const QAction* action) {
        RuleChoices choices = m_document.choices();
        choices.target = action->data().toString().toStdString();
        m_document.setChoices(choices);
        m_reports.open("Problems");
    });
    on(m_actions.find, [this] {
        setDiffShown(false);
        m_views.search->open();
    });
    on(m_actions.nextMatch, [this] { m_graph.chooseMatch(1); });
    on(m_actions.previousMatch, [this] { m_graph.chooseMatch(-1); });
    on(m_actions.applyMatch, [this] { m_graph.applyChosenMatch(); });
    on(m_actions.applyRule, [this] { m_graph.applyChosenRule(); });
    on(m_actions.applyNext, [this] { m_graph.applyNextMatch(); });
    on(m_actions.optimize, [this] { m_document.applyRules({}); });
    on(m_actions.showDiff, [this](bool isChecked) { setDiffShown(isChecked); });
    on(m_actions.nextChange, [this] { m_views.diff->goToChange(1); });
    on(m_actions.previousChange, [this] { m_views.diff->goToChange(-1); });
    on(m_actions.zoomIn, [this] { frontCanvas().zoomBy(Canvas::zoomStep); });
    on(m_actions.zoomOut, [this] { frontCanvas().zoomBy(1 / Canvas::zoomStep); });
    on(m_actions.actualSize, [this] { frontCanvas().zoomBy(1 / frontCanvas().camera().zoom); });
    on(m_actions.fit, [this] { frontCanvas().fit(Canvas::Motion::Glide); });
    on(m_actions.redraw, [this] {
        m_document.analyze();
        m_checks.retry();
        m_graph.redraw();
    });
    connect(m_actions.recent, &QMenu::aboutToShow, this, [this] { m_files.fillRecentMenu(*m_actions.recent); });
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
    connect(&m_reports, &Reports::needed, this, [this] { setDiffShown(false); });
    connect(m_views.history, &HistoryPanel::warningsRequested, this, [this](int index) {
        m_document.goTo(index);
        m_reports.open("Problems");
    });
    connect(m_views.history, &HistoryPanel::stepChosen, &m_document, &Document::goTo);
    connect(m_views.history, &HistoryPanel::diffRequested, this, [this](int from, int to) {
        setDiffShown(true);
        m_diff.show(from, to);
    });
    connect(&m_diff, &DiffPresenter::needed, this, [this] { setDiffShown(true); });
    connect(&m_views.graph->canvas(), &Canvas::menuRequested, this,
            [this](const QPoint& position) { m_actions.selectionMenu->popup(position); });
    connect(m_views.matches, &MatchesPanel::choiceChanged, this, &Workspace::refreshState);
    connect(&m_graph, &GraphPresenter::navigated, this, [this] { setDiffShown(false); });
}

void Workspace::connectChecks()
{
    const auto inputs = [this] {
        const std::filesystem::path& path = m_document.choices().data.path;
        return path.empty() ? tr("seeded random inputs") : shown(path.filename().string());
    };
    connect(m_actions.checkModel, &QAction::triggered, this, [this, inputs] {
        m_checks.checkModel([this, source = inputs(), step = m_document.currentIndex()](const ModelCheck& found) {
            const auto& [verdict, caveats, warnings] = found;
            showMessage(
                m_window, verdict.status == Verdict::Status::Passed ? QMessageBox::Information : QMessageBox::Warning,
                tr("Whole model: %1.").arg(shown(verdictText(verdict))),
                (QStringList{tr("Step %1 against the original, on %2.").arg(step).arg(source) + afterSpaces(caveats)} +
                 allShown(messagesOf(warnings)))
                    .join("\n\n"));
        });
    });
    connect(m_actions.measureLatency, &QAction::triggered, this, [this] {
        m_checks.measureLatency([this, step = m_document.currentIndex()](const Latency& latency) {
            showMessage(m_window, QMessageBox::Information, shown(latencyText(latency)),
                        tr("The median time of one run, from the original to step %1, on this computer's CPU with "
                           "XNNPACK and one thread.")
                            .arg(step));
        });
    });
    const auto useData = [this](const QString& path) { m_checks.useData(path); };
    connect(m_actions.dataFile, &QAction::triggered, this,
            [this, useData] { m_files.chooseData(m_window, false, useData); });
    connect(m_actions.dataFolder, &QAction::triggered, this,
            [this, useData] { m_files.chooseData(m_window, true, useData); });
    connect(m_actions.randomData, &QAction::triggered, this, [this] { m_checks.useData({}); });
    connect(&m_checks, &Checks::verdictsChanged, this, &Workspace::showHistory);
    connect(&m_checks, &Checks::dataChanged, this, [this, inputs](const QStringList& warnings) {
        const QString text = tr("The whole model is checked on %1.").arg(inputs());
        Q_EMIT m_document.noticed(text);
        if (!warnings.isEmpty())
            showMessage(m_window, QMessageBox::Information, text, warnings.join('\n'));
    });
}

void Workspace::showHistory()
{
    if (!m_document.isOpen())
        return;
    std::vector<HistoryRow> rows;
    rows.reserve(static_cast<std::size_t>(m_document.stepCount()));
    for (int index = 0; index < m_document.stepCount(); ++index)
        rows.push_back(rowOf(*m_document.step(index), m_checks.verdictOf(m_document.step(index))));
    m_views.history->setHistory(rows, m_document.currentIndex());

    const ModelSize& original = rows.front().size;
    const ModelSize& now = m_document.step(m_document.currentIndex())->size;
    m_views.summary->setText(
        shown(original == now ? fmt::format("{} · {} of weights", countText(now.ops, "op"), byteText(now.weightBytes))
                              : fmt::format("{} → {} · {} → {} of weights", original.ops, countText(now.ops, "op"),
                                            byteText(original.weightBytes), byteText(now.weightBytes))));
}

void Workspace::setDiffShown(bool isShown)
{
    m_actions.showDiff->setChecked(isShown);
    if (isShown == (m_views.pages->currentWidget() == m_views.diff))
        return;
    m_views.pages->setCurrentIndex(isShown ? 1 : 0);
    (isShown ? static_cast<QWidget*>(m_views.diff) : &m_views.graph->canvas())->setFocus();
    // The diff has a list of its own there, and what is chosen in it is not what an edit would change.
    if (isShown)
        Q_EMIT diffShown();
    m_views.inspector->setEditMenu(isShown ? nullptr : m_actions.selectionMenu);
    if (isShown)
        m_diff.showCurrentStep();
    else
        m_diff.hide();
    refreshState();
}

Canvas& Workspace::frontCanvas() const
{
    return m_actions.showDiff->isChecked() ? m_views.diff->after() : m_views.graph->canvas();
}

void Workspace::refreshState()
{
    const bool isOpen = m_document.isOpen();
    const bool canApply = m_document.canApply();
    const auto hasMatch = [&](auto isWanted) {
        return canApply && std::ranges::any_of(m_document.analysis()->findings.matches, isWanted);
    };
    const MatchesModel::Entry chosen = m_views.matches->chosen();
    const auto enable = [](bool isEnabled, std::initializer_list<QAction*> actions) {
        for (QAction* action : actions)
            action->setEnabled(isEnabled);
    };
    enable(isOpen, {m_actions.exportModel, m_actions.find, m_actions.redraw, m_actions.measureLatency,
                    m_actions.dataFile, m_actions.dataFolder, m_actions.sampleFormat, m_actions.compare});
    for (QAction* report : m_actions.reports)
        report->setEnabled(isOpen);
    const bool converts = isOpen && formatOf(m_document.model()).conversion;
    enable(m_document.canEdit(),
           {m_actions.openRecipe, m_actions.convert, m_actions.optimizeAndConvert, m_actions.quantize});
    const int current = m_document.currentIndex();
    for (const auto& [action, verb, step] :
         {std::tuple(m_actions.undo, tr("&Undo"), current), std::tuple(m_actions.redo, tr("&Redo"), current + 1)}) {
        action->setEnabled(step > 0 && step < m_document.stepCount());
        action->setText(action->isEnabled() ? verb + ' ' + shown(m_document.step(step)->title).replace('&', "&&")
                                            : verb);
    }
    m_actions.convert->setVisible(converts);
    m_actions.optimizeAndConvert->setVisible(converts);
    for (QAction* target : m_actions.targets->actions())
        target->setChecked(target->data().toString().toStdString() == m_document.choices().target);
    m_edits.refreshActions();
    enable(m_document.currentIndex() > 0, {m_actions.checkModel, m_actions.saveRecipe});
    enable(!m_document.choices().data.empty(), {m_actions.randomData});
    enable(frontCanvas().scene() != nullptr,
           {m_actions.exportPicture, m_actions.zoomIn, m_actions.zoomOut, m_actions.actualSize, m_actions.fit});
    enable(hasMatch([](const FoundMatch&) { return true; }), {m_actions.nextMatch, m_actions.previousMatch});
    enable(hasMatch(&FoundMatch::isDefault), {m_actions.applyNext, m_actions.optimize});
    enable(canApply && chosen.match, {m_actions.applyMatch});
    enable(hasMatch([&](const FoundMatch& found) { return found.site.rule == chosen.rule; }), {m_actions.applyRule});
    enable(isOpen && (m_document.stepCount() > 1 || m_diff.hasOtherFile()), {m_actions.showDiff});
    enable(m_actions.showDiff->isChecked(), {m_actions.nextChange, m_actions.previousChange});
    m_views.matches->setCanApply(canApply);
    Q_EMIT stateChanged();
}

} // namespace graft
