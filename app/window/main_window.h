#pragma once

#include "app/window/workspace.h"

#include <QMainWindow>

namespace graft {

/// The frame around a workspace: menus, docks, the status bar and the settings.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();

    Workspace& workspace() { return m_workspace; }

private:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void arrange();
    QDockWidget* addPanel(Qt::DockWidgetArea area, const QString& name, QWidget* content);
    void connectWorkspace();
    void restoreSettings();
    void showTitle();

    SceneSource m_scenes;
    Actions m_actions{*this};
    Workspace m_workspace{*this, m_actions, m_scenes};
    QDockWidget* m_reportPanel = nullptr;
    bool m_mayClose = false;
    /// The user has quit, and a file is still being written.
    bool m_closesAfterWriting = false;
};

} // namespace graft
