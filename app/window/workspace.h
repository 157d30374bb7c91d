#pragma once

#include "app/window/actions.h"
#include "app/window/edit_commands.h"
#include "app/window/folding_presenter.h"
#include "app/window/handover_commands.h"
#include "app/window/match_presenter.h"
#include "app/window/recovery.h"
#include "app/window/reports.h"
#include "app/window/source_watcher.h"
#include "app/window/surgery_commands.h"
#include "views/canvas/canvas.h"
#include "views/canvas/graph_view.h"
#include "views/panels/history_panel.h"
#include "views/panels/inspector.h"
#include "views/panels/matches_panel.h"
#include "views/panels/outline_panel.h"
#include "views/panels/progress_status.h"
#include "views/panels/search_box.h"
#include "views/reports/rule_book.h"
#include "views/style.h"

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>

#include <QSplitter>
#include <memory>

namespace graft {

/// One tab: a model with its session, jobs, selection and views. While it is in front, it carries out the window's
/// actions, and enables those that make sense now.
class Workspace : public QObject {
    Q_OBJECT

public:
    /// The window gives each a place.
    struct Views {
        /// The graph or the diff.
        std::unique_ptr<QStackedWidget> pages = std::make_unique<QStackedWidget>();
        /// The matches, the changes of the diff, or Find. The title of each is its object's name.
        std::unique_ptr<QStackedWidget> lists = std::make_unique<QStackedWidget>();
        std::unique_ptr<HistoryPanel> history = std::make_unique<HistoryPanel>();
        /// The inspector above the outline.
        std::unique_ptr<QSplitter> details = std::make_unique<QSplitter>(Qt::Vertical);
        std::unique_ptr<QComboBox> graphs = std::make_unique<QComboBox>();
        std::unique_ptr<QLabel> summary{plainLabel("muted")};

        GraphView* graph = new GraphView("Graph");
        DiffView* diff = new DiffView;
        Inspector* inspector = new Inspector;
        OutlinePanel* outline = new OutlinePanel;
        MatchesPanel* matches = new MatchesPanel;
        ChangeList* changes = new ChangeList;
        SearchBox* search = new SearchBox;
    };

    Workspace(QWidget& window, const Actions& actions, SceneSource& scenes, RuleBook& ruleBook);
    ~Workspace() override;

    const Views& views() const { return m_views; }
    ProgressStatus& progress() { return m_progress; }
    Document& document() { return m_document; }
    Checks& checks() { return m_checks; }
    FileCommands& files() { return m_files; }
    Recovery& recovery() { return m_recovery; }
    Reports& reports() { return m_reports; }
    GraphPresenter& graph() { return m_graph; }
    DiffPresenter& diff() { return m_diff; }

    /// It has no model, and none is on its way.
    bool isEmpty() const { return !m_document.isOpen() && !m_document.isOpening(); }
    bool isDiffShown() const { return m_views.pages->currentWidget() == m_views.diff; }
    /// Makes them the data, and shows what the model gives for them.
    void runOn(const QString& samples);
    void setInFront(bool isInFront);
    /// Takes the choices of the View menu.
    void restyle();

Q_SIGNALS:
    void diffShown();
    /// The user has asked for something in the list on the left.
    void listNeeded();
    /// Its name, or whether it has steps to export, may have changed.
    void stateChanged();

private:
    template <typename Handler>
    void on(const QAction* action, Handler handler)
    {
        connect(action, &QAction::triggered, m_bindings.get(), handler);
    }

    void bindFileActions();
    void bindStepActions();
    void bindCheckActions();
    void bindViewActions();
    void connectViews();
    void connectSurgery();
    QString inputsText() const;
    void showHistory();
    void setDiffShown(bool isShown);
    void showList(QWidget* list);
    void refreshState();
    void refreshActions();
    Canvas& frontCanvas() const;

    QWidget& m_window;
    const Actions& m_actions;
    SceneSource& m_scenes;
    RuleBook& m_ruleBook;
    Views m_views;
    Document m_document;
    ProgressStatus m_progress{m_document.jobs()};
    Checks m_checks{m_document};
    Accuracies m_accuracies{m_document};
    PagePresenter m_pages{m_document, *m_views.inspector};
    GraphPresenter m_graph{
        m_document, m_scenes, {m_views.graph->canvas(), *m_views.inspector, m_pages, *m_views.search, *m_views.graphs}};
    MatchPresenter m_matches{
        m_document, m_scenes, m_graph, {*m_views.matches, m_views.graph->canvas(), *m_views.inspector}};
    FoldingPresenter m_folding{
        m_document, m_graph, m_actions.folds, {m_window, m_views.graph->canvas(), *m_views.outline}};
    DiffPresenter m_diff{m_document, m_scenes, m_graph, {*m_views.diff, *m_views.changes, *m_views.inspector, m_pages}};
    FileCommands m_files{m_window, m_document, m_checks};
    HandoverCommands m_handover{m_document, m_scenes, m_checks, m_files, m_diff, *m_views.changes};
    EditCommands m_edits{m_window, m_document, m_graph, m_files, m_actions.edits};
    SurgeryCommands m_surgery{m_window, m_document, m_graph, m_views.graph->canvas(), m_files, m_actions.surgery};
    Recovery m_recovery{m_window, m_document, m_files};
    SourceWatcher m_sourceWatcher{m_window, m_document, m_files.exporter()};
    /// Apart from the other views, since it must go before the presenters that it uses.
    Reports m_reports{m_document, m_graph, m_files, m_accuracies, m_ruleBook};
    /// Holds the connections to the window's actions. Null while another tab is in front.
    std::unique_ptr<QObject> m_bindings;
};

} // namespace graft
