#pragma once

#include "app/window/actions.h"
#include "app/window/diff_presenter.h"
#include "app/window/edit_commands.h"
#include "app/window/recovery.h"
#include "app/window/reports.h"
#include "app/window/source_watcher.h"
#include "views/canvas/canvas.h"
#include "views/canvas/diff_view.h"
#include "views/canvas/graph_view.h"
#include "views/panels/history_panel.h"
#include "views/panels/inspector.h"
#include "views/panels/matches_panel.h"
#include "views/panels/search_box.h"
#include "views/style.h"

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>

namespace graft {

/// One open model: its session, jobs, selection and views. It carries out the window's actions, and enables those that
/// make sense now.
class Workspace : public QObject {
    Q_OBJECT

public:
    /// The window gives each a place, and owns it from then on.
    struct Views {
        QStackedWidget* pages = new QStackedWidget;
        GraphView* graph = new GraphView("Graph");
        DiffView* diff = new DiffView;
        MatchesPanel* matches = new MatchesPanel;
        HistoryPanel* history = new HistoryPanel;
        Inspector* inspector = new Inspector;
        SearchBox* search = new SearchBox(&graph->canvas());
        QComboBox* graphs = new QComboBox;
        QLabel* summary = plainLabel("muted");
    };

    Workspace(QWidget& window, const Actions& actions, SceneSource& scenes);
    ~Workspace() override;

    const Views& views() const { return m_views; }
    Document& document() { return m_document; }
    Checks& checks() { return m_checks; }
    FileCommands& files() { return m_files; }
    Recovery& recovery() { return m_recovery; }
    Reports& reports() { return m_reports; }
    GraphPresenter& graph() { return m_graph; }
    void restyle();

Q_SIGNALS:
    void diffShown();
    /// Its name, or whether it has steps to export, may have changed.
    void stateChanged();

private:
    void connectActions();
    void connectChecks();
    void connectViews();
    void showHistory();
    void setDiffShown(bool isShown);
    void refreshState();
    Canvas& frontCanvas() const;

    QWidget& m_window;
    const Actions& m_actions;
    SceneSource& m_scenes;
    Views m_views;
    Document m_document;
    Checks m_checks{m_document};
    GraphPresenter m_graph{
        m_document,
        m_scenes,
        {m_views.graph->canvas(), *m_views.matches, *m_views.inspector, *m_views.search, *m_views.graphs}};
    DiffPresenter m_diff{m_document, m_scenes, m_graph, *m_views.diff, *m_views.inspector};
    FileCommands m_files{m_window, m_document, m_checks};
    EditCommands m_edits{m_window, m_document, m_graph, m_files, m_actions.edits};
    Recovery m_recovery{m_window, m_document, m_files};
    SourceWatcher m_sourceWatcher{m_window, m_document, m_files.exporter()};
    /// A member, unlike the other views, since it must go before the presenters that it uses.
    Reports m_reports{m_document, m_graph, m_files};
};

} // namespace graft
