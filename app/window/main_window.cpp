#include "app/window/main_window.h"

#include "app/window/messages.h"
#include "app/window/progress_status.h"
#include "app/window/reports.h"
#include "app/window/setting_dialogs.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/graphdef/dialect.h"

#include "app/window/history_rows.h"
#include "app/window/settings.h"
#include "views/canvas.h"
#include "views/diff_view.h"
#include "views/focus_ring.h"
#include "views/graph_view.h"
#include "views/history_panel.h"
#include "views/inspector.h"
#include "views/matches_panel.h"
#include "views/scene/text.h"
#include "views/search_box.h"
#include "views/style.h"

#include <QActionGroup>
#include <QCloseEvent>
#include <QComboBox>
#include <QDockWidget>
#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>

namespace graft {
namespace {

constexpr int noticeMilliseconds = 8000;

QString droppedFile(const QMimeData& data)
{
    return data.urls().size() == 1 ? data.urls().front().toLocalFile() : QString();
}

} // namespace

MainWindow::MainWindow()
    : m_actions(*this),
      m_pages(new QStackedWidget),
      m_graphView(new GraphView("Graph")),
      m_diffView(new DiffView),
      m_matches(new MatchesPanel),
      m_history(new HistoryPanel),
      m_inspector(new Inspector),
      m_search(new SearchBox(&m_graphView->canvas())),
      m_graphs(new QComboBox),
      m_summary(plainLabel("muted")),
      m_graph(m_document, m_scenes, {m_graphView->canvas(), *m_matches, *m_inspector, *m_search, *m_graphs}),
      m_diff(m_document, m_scenes, m_graph, *m_diffView, *m_inspector),
      m_files(*this, m_document, m_checks),
      m_edits(*this, m_document, m_graph, m_files, m_actions.edits),
      m_reports(std::make_unique<Reports>(m_document, m_graph, m_files)),
      m_lanes(m_document.lanes())
{
    append(m_lanes, m_files.lanes());
    append(m_lanes, m_graph.lanes());
    append(m_lanes, m_diff.lanes());
    append(m_lanes, std::array{&m_reports->lane(), &m_recovery.lane()});
    append(m_lanes, m_checks.lanes());
    arrange();
    connectActions();
    connectChecks();
    connectDocument();
    connectReports();
    restoreSettings();
    m_graphView->canvas().showMessage(tr("Drop a .tflite model or a frozen graph here, or open one with Ctrl+O."));
    m_graphView->canvas().setFocus();
    refreshState();
}

MainWindow::~MainWindow()
{
    // Lanes share workers, so all must be told to stop before any is waited for.
    std::ranges::for_each(m_lanes, &JobLane::drop);
    // The widgets still signal as they go, after the presenters have gone.
    for (const QObject* child : findChildren<QObject*>())
        child->disconnect(this);
}

bool MainWindow::isIdle() const
{
    return std::ranges::none_of(m_lanes, &JobLane::isBusy);
}

void MainWindow::arrange()
{
    setWindowIcon(QIcon(":/icons/graft.svg"));
    setAcceptDrops(true);
    m_pages->addWidget(m_graphView);
    m_pages->addWidget(m_diffView);
    setCentralWidget(m_pages);

    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_graphs->setObjectName("Subgraphs");
    m_graphs->setAccessibleName(tr("Subgraph or signature"));
    m_graphs->setFixedWidth(288);
    m_actions.toolBar->addWidget(spacer);
    m_actions.toolBar->addWidget(m_graphs);

    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(m_summary);
    statusBar()->addPermanentWidget(new ProgressStatus(m_lanes));

    addPanel(Qt::LeftDockWidgetArea, tr("Matches"), m_matches);
    addPanel(Qt::LeftDockWidgetArea, tr("History"), m_history);
    addPanel(Qt::RightDockWidgetArea, tr("Inspector"), m_inspector);
    const auto docks = findChildren<QDockWidget*>();
    // The window manager's frame needs room too.
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 40)));
    resizeDocks(docks, {300, 300, 300}, Qt::Horizontal);
    resizeDocks(docks.first(2), {height() * 3 / 4, height() / 4}, Qt::Vertical);

    m_reportPanel = addPanel(Qt::BottomDockWidgetArea, tr("Reports"), m_reports.get());
    // Its tabs are its title.
    const std::unique_ptr<QWidget> heading(m_reportPanel->titleBarWidget());
    m_reportPanel->setTitleBarWidget(new QWidget);
    m_reportPanel->hide();
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    m_inspector->setEditMenu(m_actions.selectionMenu);
    new FocusRing(*this);
}

QDockWidget* MainWindow::addPanel(Qt::DockWidgetArea area, const QString& name, QWidget* content)
{
    auto* dock = new QDockWidget(name);
    dock->setObjectName(name + " panel");
    dock->setTitleBarWidget(plainLabel("heading", name.toUpper()));
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    dock->setWidget(content);
    dock->setMinimumWidth(240);
    addDockWidget(area, dock);
    m_actions.panels->addAction(dock->toggleViewAction());
    return dock;
}

void MainWindow::connectReports()
{
    for (std::uint8_t page = 0; const QAction* action : m_actions.reports)
        connect(action, &QAction::triggered, this, [this, page = Reports::Page{page++}] { m_reports->open(page); });
    connect(m_actions.edits.showValues, &QAction::triggered, this, [this] { m_reports->open(Reports::Page::Values); });
    connect(m_reports.get(), &Reports::closeRequested, m_reportPanel, &QWidget::hide);
    connect(m_reports.get(), &Reports::needed, this, [this] {
        setDiffShown(false);
        if (m_reportPanel->isVisible())
            return;
        m_reportPanel->show();
        resizeDocks({m_reportPanel}, {height() * 2 / 5}, Qt::Vertical);
    });
    connect(m_actions.targets, &QActionGroup::triggered, this, [this](QAction* action) {
        m_reports->chooseTarget(static_cast<int>(m_actions.targets->actions().indexOf(action)));
        m_reports->open(Reports::Page::Problems);
    });
}

void MainWindow::connectActions()
{
    const auto on = [this](const QAction* action, auto handler) {
        connect(action, &QAction::triggered, this, handler);
    };
    on(m_actions.open, [this] { m_files.chooseAndOpen(); });
    on(m_actions.openSample, [this] { m_files.openSample(); });
    on(m_actions.exportModel, [this] { m_files.chooseAndExportModel(); });
    on(m_actions.exportPicture, [this] { m_files.chooseAndExportPicture(frontCanvas()); });
    on(m_actions.compare, [this] {
        m_files.chooseModel(tr("Compare with a File"), [this](const QString& path) { m_diff.compareWith(path); });
    });
    on(m_actions.openRecipe, [this] { m_files.chooseAndReplayRecipe(); });
    on(m_actions.saveRecipe, [this] { m_files.chooseAndSaveRecipe(); });
    on(m_actions.convert, [this] { m_document.apply(commands::convertToTflite()); });
    on(m_actions.quantize, [this] { askToQuantize(*this, m_document, m_files); });
    on(m_actions.undo, [this] { m_document.goTo(m_document.currentIndex() - 1); });
    on(m_actions.redo, [this] { m_document.goTo(m_document.currentIndex() + 1); });
    on(m_actions.fakeQuantSettings, [this] { askForFakeQuantSettings(*this, m_document); });
    on(m_actions.sampleFormat, [this] { askForSampleFormat(*this, m_document); });
    on(m_actions.quit, [this] { close(); });
    on(m_actions.find, [this] {
        setDiffShown(false);
        m_search->open();
    });
    on(m_actions.nextMatch, [this] { m_graph.chooseMatch(1); });
    on(m_actions.previousMatch, [this] { m_graph.chooseMatch(-1); });
    on(m_actions.applyMatch, [this] { m_graph.applyChosenMatch(); });
    on(m_actions.applyRule, [this] { m_graph.applyChosenRule(); });
    on(m_actions.applyNext, [this] { m_graph.applyNextMatch(); });
    on(m_actions.optimize, [this] { m_document.applyDefaultRules(); });
    on(m_actions.showDiff, [this](bool isChecked) { setDiffShown(isChecked); });
    on(m_actions.nextChange, [this] { m_diffView->goToChange(1); });
    on(m_actions.previousChange, [this] { m_diffView->goToChange(-1); });
    on(m_actions.zoomIn, [this] { frontCanvas().zoomBy(Canvas::zoomStep); });
    on(m_actions.zoomOut, [this] { frontCanvas().zoomBy(1 / Canvas::zoomStep); });
    on(m_actions.actualSize, [this] { frontCanvas().zoomBy(1 / frontCanvas().camera().zoom); });
    on(m_actions.fit, [this] { frontCanvas().fit(Canvas::Motion::Glide); });
    on(m_actions.redraw, [this] {
        m_document.analyze();
        m_checks.retry();
        m_graph.redraw();
    });
    on(m_actions.about, [this] {
        QMessageBox::about(this, tr("About Graft"),
                           tr("Graft %1\n\nAn editor for neural-network graphs.\nIt runs models on LiteRT, and draws "
                              "with Graphviz and Qt.\n\nApache License 2.0")
                               .arg(GRAFT_VERSION));
    });
    connect(m_actions.recent, &QMenu::aboutToShow, this, [this] { m_files.fillRecentMenu(*m_actions.recent); });
    connect(m_history, &HistoryPanel::stepChosen, &m_document, &Document::goTo);
    connect(m_history, &HistoryPanel::diffRequested, this, [this](int from, int to) {
        setDiffShown(true);
        m_diff.show(from, to);
    });
    connect(&m_diff, &DiffPresenter::needed, this, [this] { setDiffShown(true); });
    connect(&m_diff, &DiffPresenter::failed, &m_files, &FileCommands::showError);
    connect(&m_graphView->canvas(), &Canvas::menuRequested, this,
            [this](const QPoint& position) { m_actions.selectionMenu->popup(position); });
    connect(m_matches, &MatchesPanel::choiceChanged, this, &MainWindow::refreshState);
    connect(&m_graph, &GraphPresenter::navigated, this, [this] { setDiffShown(false); });
}

void MainWindow::connectChecks()
{
    const auto inputs = [this] {
        const std::filesystem::path& path = m_document.choices().data.path;
        return path.empty() ? tr("seeded random inputs") : shown(path.filename().string());
    };
    connect(m_actions.checkModel, &QAction::triggered, this, [this, inputs] {
        m_checks.checkModel([this, source = inputs(), step = m_document.currentIndex()](const Checks::Result& result) {
            const auto& [verdict, caveats, warnings] = result;
            makeMessage(*this,
                        verdict.status == Verdict::Status::Passed ? QMessageBox::Information : QMessageBox::Warning,
                        tr("Whole model: %1.").arg(shown(verdictText(verdict))),
                        tr("Step %1 against the original, on %2.").arg(step).arg(source) +
                            (QStringList{caveats} + warnings).join("\n\n"))
                ->open();
        });
    });
    connect(m_actions.measureLatency, &QAction::triggered, this, [this] {
        m_checks.measureLatency([this, step = m_document.currentIndex()](const Latency& latency) {
            makeMessage(*this, QMessageBox::Information, shown(latencyText(latency)),
                        tr("The median time of one run, from the original to step %1, on this computer's CPU with "
                           "XNNPACK and one thread.")
                            .arg(step))
                ->open();
        });
    });
    const auto useData = [this](const QString& path) { m_checks.useData(path); };
    connect(m_actions.dataFile, &QAction::triggered, this,
            [this, useData] { m_files.chooseData(*this, false, useData); });
    connect(m_actions.dataFolder, &QAction::triggered, this,
            [this, useData] { m_files.chooseData(*this, true, useData); });
    connect(m_actions.randomData, &QAction::triggered, this, [this] { m_checks.useData({}); });
    connect(&m_checks, &Checks::verdictsChanged, this, &MainWindow::showHistory);
    connect(&m_checks, &Checks::dataChanged, this, [this, inputs](const QStringList& warnings) {
        const QString text = tr("The whole model is checked on %1.").arg(inputs());
        statusBar()->showMessage(text, noticeMilliseconds);
        if (!warnings.isEmpty())
            makeMessage(*this, QMessageBox::Information, text, warnings.join('\n'))->open();
    });
}

void MainWindow::connectDocument()
{
    const auto notice = [this](const QString& message) { statusBar()->showMessage(message, noticeMilliseconds); };
    connect(&m_document, &Document::noticed, this, notice);
    connect(&m_files, &FileCommands::noticed, this, notice);
    connect(&m_files, &FileCommands::abandoned, this, [this] { m_closesAfterWriting = false; });
    connect(&m_sourceWatcher, &SourceWatcher::sourceLost, &m_recovery, &Recovery::keepSource);
    connect(&m_document, &Document::choiceNeeded, this, [this](const Command& command, const QString& question) {
        if (command.kind == "quantize")
            askToQuantize(*this, m_document, m_files, command, question);
        else
            askForSampleFormat(*this, m_document, question,
                               [this, command] { m_document.apply(withData(command, m_document.choices().data)); });
    });
    connect(&m_document, &Document::opened, this, [this] { setDiffShown(false); });
    connect(&m_document, &Document::changed, this, [this] {
        statusBar()->clearMessage();
        showHistory();
    });
    for (const JobLane* lane : m_lanes) {
        connect(lane, &JobLane::busyChanged, this, [this] {
            refreshState();
            if (isIdle())
                Q_EMIT becameIdle();
            if (m_closesAfterWriting && !m_files.isWriting() && std::exchange(m_closesAfterWriting, false))
                QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection);
        });
        connect(lane, &JobLane::cancelled, this,
                [notice](const QString& label) { notice(tr("“%1” was cancelled.").arg(label)); });
    }
}

void MainWindow::restoreSettings()
{
    keepSettingsPrivate();
    bindChoice(m_actions.themes, "view/theme", {"system", "light", "dark"}, [this](int index) {
        applyTheme(static_cast<ThemeChoice>(index));
        showHistory();
        if (m_actions.showDiff->isChecked())
            m_diff.showCurrentStep();
    });
    bindChoice(m_actions.longEdges, "view/longEdges", {"automatic", "drawn", "stubs"},
               [this](int index) { m_graph.setLongEdges(static_cast<layout::LongEdges>(index)); });
    const QSettings settings;
    restoreGeometry(settings.value("window/geometry").toByteArray());
    restoreState(settings.value("window/state").toByteArray());
    m_reportPanel->hide();
}

void MainWindow::showHistory()
{
    if (!m_document.isOpen())
        return;
    std::vector<HistoryRow> rows;
    rows.reserve(static_cast<std::size_t>(m_document.stepCount()));
    for (int index = 0; index < m_document.stepCount(); ++index)
        rows.push_back(rowOf(*m_document.step(index), m_checks.verdictOf(m_document.step(index))));
    m_history->setHistory(rows, m_document.currentIndex());

    const ModelSize& original = rows.front().size;
    const ModelSize& now = m_document.step(m_document.currentIndex())->size;
    m_summary->setText(
        shown(original == now ? fmt::format("{} · {} of weights", countText(now.ops, "op"), byteText(now.weightBytes))
                              : fmt::format("{} → {} · {} → {} of weights", original.ops, countText(now.ops, "op"),
                                            byteText(original.weightBytes), byteText(now.weightBytes))));
}

void MainWindow::setDiffShown(bool isShown)
{
    m_actions.showDiff->setChecked(isShown);
    if (isShown == (m_pages->currentWidget() == m_diffView))
        return;
    m_pages->setCurrentIndex(isShown ? 1 : 0);
    (isShown ? static_cast<QWidget*>(m_diffView) : &m_graphView->canvas())->setFocus();
    // The diff has a list of its own there, and what is chosen in it is not what an edit would change.
    if (isShown)
        m_reportPanel->hide();
    m_inspector->setEditMenu(isShown ? nullptr : m_actions.selectionMenu);
    if (isShown)
        m_diff.showCurrentStep();
    else
        m_diff.hide();
    refreshState();
}

Canvas& MainWindow::frontCanvas() const
{
    return m_actions.showDiff->isChecked() ? m_diffView->after() : m_graphView->canvas();
}

void MainWindow::refreshState()
{
    const bool isOpen = m_document.isOpen();
    const bool canApply = m_document.canApply();
    const auto hasMatch = [&](auto isWanted) {
        return canApply && std::ranges::any_of(m_document.analysis()->findings.matches, isWanted);
    };
    const MatchesModel::Entry chosen = m_matches->chosen();
    const auto enable = [](bool isEnabled, std::initializer_list<QAction*> actions) {
        for (QAction* action : actions)
            action->setEnabled(isEnabled);
    };
    enable(isOpen, {m_actions.exportModel, m_actions.find, m_actions.redraw, m_actions.measureLatency,
                    m_actions.dataFile, m_actions.dataFolder, m_actions.sampleFormat, m_actions.compare});
    for (QAction* report : m_actions.reports)
        report->setEnabled(isOpen);
    const bool isFrozen = isOpen && graphdef::isGraphDef(m_document.model().graph(0));
    enable(m_document.canEdit(), {m_actions.openRecipe, m_actions.convert, m_actions.quantize});
    const int current = m_document.currentIndex();
    for (const auto& [action, verb, step] :
         {std::tuple(m_actions.undo, tr("&Undo"), current), std::tuple(m_actions.redo, tr("&Redo"), current + 1)}) {
        action->setEnabled(step > 0 && step < m_document.stepCount());
        action->setText(action->isEnabled() ? verb + ' ' + shown(m_document.step(step)->title).replace('&', "&&")
                                            : verb);
    }
    m_actions.convert->setVisible(isFrozen);
    m_actions.quantize->setVisible(!isFrozen);
    m_actions.targets->actions().at(m_reports->targetIndex())->setChecked(true);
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
    m_matches->setCanApply(canApply);
    setWindowTitle(isOpen ? m_document.name().replace("[*]", "[*][*]") + "[*] – Graft" : "Graft[*]");
    setWindowModified(isOpen && m_document.hasUnexportedSteps());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_files.isWriting()) {
        statusBar()->showMessage(tr("Graft will close once the file is written."));
        m_closesAfterWriting = true;
        m_mayClose = false;
        return event->ignore();
    }
    if (!m_mayClose && (m_document.hasUnexportedSteps() || !m_document.runningStep().isEmpty())) {
        event->ignore();
        m_files.whenSafeToLeave([this] {
            m_mayClose = true;
            close();
        });
        return;
    }
    m_recovery.discard();
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    settings.setValue("window/state", saveState());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!droppedFile(*event->mimeData()).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    event->acceptProposedAction();
    m_files.open(toPath(droppedFile(*event->mimeData())));
}

} // namespace graft
