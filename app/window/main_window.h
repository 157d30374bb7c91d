#pragma once

#include "app/window/tabs.h"

#include <QMainWindow>

namespace graft {

/// The frame around the tabs: menus, the status bar, Help and the settings.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();

    Tabs& tabs() { return m_tabs; }
    /// The one in front.
    Workspace& workspace() { return m_tabs.current(); }
    /// Looks for the steps of a window that crashed, and asks whether to restore them.
    void offerRecovery();

private:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

    /// Themed and sized before it has any widget, since each would be polished again.
    QMainWindow& prepared();
    void connectHelp();
    void restoreSettings();
    void showTitle();
    void setRuntime(const std::string& release);

    SceneSource m_scenes;
    Actions m_actions{prepared()};
    Panels m_panels{*this, *m_actions.panels};
    Tabs m_tabs{*this, m_actions, m_panels, m_scenes};
    /// On the way to quitting, the tabs whose steps the user has given up or exported.
    std::vector<const Workspace*> m_released;
};

} // namespace graft
