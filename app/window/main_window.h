#pragma once

#include "app/window/actions.h"
#include "app/window/diff_presenter.h"
#include "app/window/edit_commands.h"
#include "app/window/recovery.h"
#include "app/window/source_watcher.h"

#include <QMainWindow>

class QLabel;
class QStackedWidget;

namespace graft {

class GraphView;
class HistoryPanel;
class Reports;

/// Puts the parts of the window together, and decides which commands make sense now.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Document& document() { return m_document; }
    Checks& checks() { return m_checks; }
    FileCommands& files() { return m_files; }
    Recovery& recovery() { return m_recovery; }
    /// Whether all background work has ended and been shown.
    bool isIdle() const;

Q_SIGNALS:
    void becameIdle();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void arrange();
    QDockWidget* addPanel(Qt::DockWidgetArea area, const QString& name, QWidget* content);
    void connectReports();
    void connectActions();
    void connectChecks();
    void connectDocument();
    void restoreSettings();
    void showHistory();
    void setDiffShown(bool isShown);
    void refreshState();
    Canvas& frontCanvas() const;

    SceneSource m_scenes;
    Document m_document;
    Checks m_checks{m_document};
    Actions m_actions;
    QStackedWidget* m_pages;
    GraphView* m_graphView;
    DiffView* m_diffView;
    MatchesPanel* m_matches;
    HistoryPanel* m_history;
    Inspector* m_inspector;
    SearchBox* m_search;
    QComboBox* m_graphs;
    QLabel* m_summary;
    GraphPresenter m_graph;
    DiffPresenter m_diff;
    FileCommands m_files;
    EditCommands m_edits;
    Recovery m_recovery{*this, m_document, m_files};
    SourceWatcher m_sourceWatcher{*this, m_document, m_files.exporter()};
    /// It goes before the presenters that it uses, rather than with the other widgets.
    std::unique_ptr<Reports> m_reports;
    QDockWidget* m_reportPanel = nullptr;
    std::vector<JobLane*> m_lanes;
    bool m_mayClose = false;
    /// The user has quit, and a file is still being written.
    bool m_closesAfterWriting = false;
};

} // namespace graft
