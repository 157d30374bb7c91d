#include "app/window/panels.h"

#include "app/window/workspace.h"

#include <QDockWidget>
#include <QLayout>
#include <QMainWindow>
#include <QMenu>
#include <QResizeEvent>
#include <QStackedWidget>
#include <QToolBar>

namespace graft {

Panels::Panels(QMainWindow& window, QMenu& menu)
    : m_window(window),
      m_lists(addDock(Qt::LeftDockWidgetArea, tr("Matches"))),
      m_history(addDock(Qt::LeftDockWidgetArea, tr("History"))),
      m_inspector(addDock(Qt::RightDockWidgetArea, tr("Inspector"))),
      m_reports(addDock(Qt::BottomDockWidgetArea, tr("Reports")))
{
    window.resizeDocks({m_lists, m_history, m_inspector}, {300, 300, 280}, Qt::Horizontal);
    window.installEventFilter(this);
    window.resizeDocks({m_lists, m_history}, {window.height() * 7 / 10, window.height() * 3 / 10}, Qt::Vertical);
    window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    window.setTabPosition(Qt::BottomDockWidgetArea, QTabWidget::North);
    window.setDockOptions(QMainWindow::AllowTabbedDocks);
    // Its tabs are its title.
    const std::unique_ptr<QWidget> unwanted(m_reports->titleBarWidget());
    m_reports->setTitleBarWidget(new QWidget);
    m_reports->hide();
    for (const QDockWidget* dock : {m_lists, m_history, m_inspector})
        menu.addAction(dock->toggleViewAction());
}

bool Panels::eventFilter(QObject* /*watched*/, QEvent* event)
{
    constexpr int narrowWindow = 1400;
    if (event->type() == QEvent::Resize && m_arrangement == Arrangement::Usual && m_window.width() < narrowWindow) {
        const int before = static_cast<QResizeEvent*>(event)->oldSize().width();
        if (before < 0 || before >= narrowWindow)
            m_window.resizeDocks({m_lists, m_history, m_inspector}, {270, 270, 240}, Qt::Horizontal);
    }
    return false;
}

QDockWidget* Panels::addDock(Qt::DockWidgetArea area, const QString& name)
{
    auto* dock = new QDockWidget(name);
    dock->setObjectName(name + " panel");
    auto* title = new QWidget;
    (new QVBoxLayout(title))->addWidget(plainLabel("heading", name.toUpper()));
    title->layout()->setContentsMargins({});
    dock->setTitleBarWidget(title);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    dock->setWidget(new QStackedWidget);
    dock->widget()->setMinimumSize(240, 80);
    m_window.addDockWidget(area, dock);
    return dock;
}

QStackedWidget& Panels::stackOf(const QDockWidget& dock)
{
    return *static_cast<QStackedWidget*>(dock.widget());
}

void Panels::add(Workspace& workspace)
{
    stackOf(*m_lists).addWidget(workspace.views().lists.get());
    stackOf(*m_history).addWidget(workspace.views().history.get());
    stackOf(*m_inspector).addWidget(workspace.views().details.get());
    stackOf(*m_reports).addWidget(&workspace.reports());
}

void Panels::show(Workspace& workspace)
{
    stackOf(*m_lists).setCurrentWidget(workspace.views().lists.get());
    stackOf(*m_history).setCurrentWidget(workspace.views().history.get());
    stackOf(*m_inspector).setCurrentWidget(workspace.views().details.get());
    stackOf(*m_reports).setCurrentWidget(&workspace.reports());
    setListTitle(workspace.views().lists->currentWidget()->objectName());
}

void Panels::setListTitle(const QString& title)
{
    m_lists->titleBarWidget()->findChild<QLabel*>()->setText(title.toUpper());
    m_lists->setWindowTitle(title);
}

void Panels::raiseList()
{
    m_lists->show();
    m_lists->raise();
    // A tool bar that is too short opens over the docks.
    for (QToolBar* bar : m_window.findChildren<QToolBar*>(Qt::FindDirectChildrenOnly))
        bar->raise();
}

QByteArray Panels::saveState() const
{
    return m_arrangement == Arrangement::Usual ? m_window.saveState() : m_usualState;
}

void Panels::restoreState(const QByteArray& state)
{
    m_window.restoreState(state);
    m_reports->hide();
}

void Panels::arrange(Arrangement arrangement)
{
    if (arrangement == m_arrangement)
        return;
    if (m_arrangement != Arrangement::Usual) {
        restoreState(m_usualState);
        for (const QDockWidget* dock : {m_lists, m_history, m_inspector})
            dock->titleBarWidget()->findChild<QLabel*>()->show();
    }
    m_usualState = saveState();
    m_arrangement = arrangement;
    if (arrangement == Arrangement::WithReport)
        makeRoomForReport();
    for (QDockWidget* dock : {m_lists, m_history, m_inspector}) {
        dock->toggleViewAction()->setEnabled(arrangement != Arrangement::Hidden);
        if (arrangement == Arrangement::Hidden)
            dock->hide();
    }
}

void Panels::makeRoomForReport()
{
    const QSize centre = m_window.centralWidget()->size();
    const int reportHeight = std::clamp(centre.height() * 35 / 100, 200, 340);
    const auto isRoomy = [&](int width) {
        return 2 * width * (centre.height() - reportHeight) >= m_window.width() * m_window.height();
    };
    const auto isAtSide = [&](QDockWidget* dock) {
        return dock->isVisible() && m_window.dockWidgetArea(dock) != Qt::BottomDockWidgetArea;
    };
    QList<QDockWidget*> moved;
    if (!isRoomy(centre.width()))
        moved << m_history << m_lists;
    if (!isRoomy(centre.width() + m_history->width()))
        moved << m_inspector;
    moved.removeIf(std::not_fn(isAtSide));
    for (QDockWidget* dock : moved) {
        dock == moved.front() ? m_window.addDockWidget(Qt::BottomDockWidgetArea, dock)
                              : m_window.tabifyDockWidget(moved.front(), dock);
        // Its tab is its title there.
        dock->titleBarWidget()->findChild<QLabel*>()->setVisible(moved.size() == 1);
    }
    m_window.addDockWidget(Qt::BottomDockWidgetArea, m_reports);
    m_reports->show();
    m_window.resizeDocks({m_reports}, {reportHeight}, Qt::Vertical);
    if (moved.isEmpty())
        return;
    constexpr int movedWidth = 290;
    m_window.resizeDocks({moved.front(), m_reports}, {movedWidth, m_window.width() - movedWidth}, Qt::Horizontal);
    // The tabs are there only once the docks are laid out.
    m_window.layout()->activate();
    moved.front()->raise();
}

} // namespace graft
