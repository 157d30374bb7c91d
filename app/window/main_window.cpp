#include "app/window/main_window.h"

#include "app/window/settings.h"
#include "views/canvas/canvas.h"
#include "views/focus_ring.h"
#include "views/panels/progress_status.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>

namespace graft {
namespace {

QString droppedFile(const QMimeData& data)
{
    return data.urls().size() == 1 ? data.urls().front().toLocalFile() : QString();
}

} // namespace

MainWindow::MainWindow()
{
    arrange();
    connectWorkspace();
    restoreSettings();
    showTitle();
    connect(m_actions.quit, &QAction::triggered, this, &QWidget::close);
    connect(m_actions.about, &QAction::triggered, this, [this] {
        QMessageBox::about(this, tr("About Graft"),
                           tr("Graft %1\n\nAn editor for neural-network graphs.\nIt runs models on LiteRT, and draws "
                              "with Graphviz and Qt.\n\nApache License 2.0")
                               .arg(GRAFT_VERSION));
    });
    m_workspace.views().graph->canvas().setFocus();
}

void MainWindow::arrange()
{
    const Workspace::Views& views = m_workspace.views();
    setWindowIcon(QIcon(":/icons/graft.svg"));
    setAcceptDrops(true);
    setCentralWidget(views.pages);

    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    views.graphs->setObjectName("Subgraphs");
    views.graphs->setAccessibleName(tr("Subgraph or signature"));
    views.graphs->setFixedWidth(288);
    m_actions.toolBar->addWidget(spacer);
    m_actions.toolBar->addWidget(views.graphs);

    statusBar()->setSizeGripEnabled(false);
    statusBar()->addWidget(views.summary);
    statusBar()->addPermanentWidget(new ProgressStatus(m_workspace.document().jobs()));

    addPanel(Qt::LeftDockWidgetArea, tr("Matches"), views.matches);
    addPanel(Qt::LeftDockWidgetArea, tr("History"), views.history);
    addPanel(Qt::RightDockWidgetArea, tr("Inspector"), views.inspector);
    const auto docks = findChildren<QDockWidget*>();
    // The window manager's frame needs room too.
    resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 40)));
    resizeDocks(docks, {300, 300, 300}, Qt::Horizontal);
    resizeDocks(docks.first(2), {height() * 3 / 4, height() / 4}, Qt::Vertical);

    m_reportPanel = addPanel(Qt::BottomDockWidgetArea, tr("Reports"), &m_workspace.reports());
    // Its tabs are its title.
    const std::unique_ptr<QWidget> heading(m_reportPanel->titleBarWidget());
    m_reportPanel->setTitleBarWidget(new QWidget);
    m_reportPanel->hide();
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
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

void MainWindow::connectWorkspace()
{
    constexpr int noticeMilliseconds = 8000;
    Document& document = m_workspace.document();
    connect(&document, &Document::noticed, this,
            [this](const QString& text) { statusBar()->showMessage(text, noticeMilliseconds); });
    connect(&document, &Document::changed, statusBar(), &QStatusBar::clearMessage);
    connect(&m_workspace, &Workspace::diffShown, m_reportPanel, &QWidget::hide);
    connect(&m_workspace.reports(), &Reports::closeRequested, m_reportPanel, &QWidget::hide);
    connect(&m_workspace.reports(), &Reports::needed, this, [this] {
        if (m_reportPanel->isVisible())
            return;
        m_reportPanel->show();
        resizeDocks({m_reportPanel}, {height() * 2 / 5}, Qt::Vertical);
    });
    connect(&m_workspace.files(), &FileCommands::abandoned, this, [this] { m_closesAfterWriting = false; });
    connect(&m_workspace, &Workspace::stateChanged, this, [this] {
        showTitle();
        if (m_closesAfterWriting && !m_workspace.files().isWriting() && std::exchange(m_closesAfterWriting, false))
            QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection);
    });
}

void MainWindow::showTitle()
{
    const Document& document = m_workspace.document();
    setWindowTitle(document.isOpen() ? document.name().replace("[*]", "[*][*]") + "[*] – Graft" : "Graft[*]");
    setWindowModified(document.hasUnexportedSteps());
}

void MainWindow::restoreSettings()
{
    keepSettingsPrivate();
    bindChoice(m_actions.themes, "view/theme", {"system", "light", "dark"}, [this](int index) {
        applyTheme(static_cast<ThemeChoice>(index));
        m_workspace.restyle();
    });
    bindChoice(m_actions.longEdges, "view/longEdges", {"automatic", "drawn", "stubs"},
               [this](int index) { m_workspace.graph().setLongEdges(static_cast<layout::LongEdges>(index)); });
    const QSettings settings;
    restoreGeometry(settings.value("window/geometry").toByteArray());
    restoreState(settings.value("window/state").toByteArray());
    m_reportPanel->hide();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (m_workspace.files().isWriting()) {
        statusBar()->showMessage(tr("Graft will close once the file is written."));
        m_closesAfterWriting = true;
        m_mayClose = false;
        return event->ignore();
    }
    if (!m_mayClose &&
        (m_workspace.document().hasUnexportedSteps() || !m_workspace.document().runningStep().isEmpty())) {
        event->ignore();
        m_workspace.files().whenSafeToLeave([this] {
            m_mayClose = true;
            close();
        });
        return;
    }
    m_workspace.recovery().discard();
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
    m_workspace.files().open(toPath(droppedFile(*event->mimeData())));
}

} // namespace graft
