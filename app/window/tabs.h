#pragma once

#include "app/window/panels.h"
#include "app/window/workspace.h"
#include "resources/sample.h"

#include <QWidget>

#include <memory>
#include <vector>

class QMainWindow;
class QTabBar;

namespace graft {

class WelcomePage;

/// The middle of the window: a tab for each workspace, of which there is always one. An empty one shows the welcome
/// page.
class Tabs : public QWidget {
    Q_OBJECT

public:
    Tabs(QMainWindow& window, const Actions& actions, Panels& panels, SceneSource& scenes);
    ~Tabs() override;

    Workspace& current() const { return *m_current; }
    const std::vector<std::unique_ptr<Workspace>>& all() const { return m_workspaces; }

    /// The current one if it is empty, or else a new one, which is then in front.
    Workspace& emptyWorkspace();
    /// Goes to the tab that has the file, if there is one. An empty path is the sample with every pattern.
    void open(const std::filesystem::path& path, const ModelReader& read = openModelOrSample);
    void openSample(const SampleModel& sample);
    void bringToFront(const Workspace& workspace);
    /// Asks first if work would be lost, and waits for the files that are being written.
    void close(Workspace& workspace);

Q_SIGNALS:
    /// Another is in front, or the name or the state of one has changed.
    void changed();
    void noticed(const QString& message);

private:
    Workspace& add();
    void connectWorkspace(Workspace& workspace);
    void connectActions();
    void remove(const Workspace& workspace);
    int indexOf(const Workspace& workspace) const;
    void showCurrent();
    void refresh();
    void fillComparisons(QMenu& menu);

    QMainWindow& m_window;
    const Actions& m_actions;
    Panels& m_panels;
    SceneSource& m_scenes;
    RuleBook m_ruleBook;
    QTabBar* m_bar;
    QStackedWidget* m_pages;
    QStackedWidget* m_graphChoosers;
    QStackedWidget* m_summaries;
    QStackedWidget* m_progress;
    /// Made when it is first needed.
    WelcomePage* m_welcome = nullptr;
    std::vector<std::unique_ptr<Workspace>> m_workspaces;
    Workspace* m_current = nullptr;
};

} // namespace graft
