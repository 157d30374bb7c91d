#pragma once

#include "app/window/actions.h"
#include "app/window/file_commands.h"
#include "app/window/graph_presenter.h"
#include "core/edits/surgery.h"

namespace graft {

class ExpressionDialog;

/// The edits that add to a model or rewire it, and the patterns and rules that are made from a selection or a step.
class SurgeryCommands : public QObject {
    Q_OBJECT

public:
    SurgeryCommands(QWidget& window, Document& document, GraphPresenter& graph, Canvas& canvas, FileCommands& files,
                    const Actions::Surgery& actions);

    /// Carries the actions out for as long as `bindings` lives.
    void bind(const QObject& bindings);
    void refreshActions(bool isGraphShown);

Q_SIGNALS:
    void patternMade(const QString& pattern);
    void ruleMade(const QString& rule);

private:
    const Graph& graph() const { return m_document.model().graph(m_graph.selection().graph); }
    QJsonValue reference(ValueId id) const;
    ExpressionDialog* askForExpression(const QString& title, const QString& explanation, const QString& verb,
                                       edits::Insertion insertion);

    void askToInsert();
    void askToReplace();
    void askForOutput();
    void exportSelection();
    void askToJoin(const QString& path, const Model& second);
    void askForMetadata();
    void askForSignatures();
    void rewire(const Location& reader, ValueId from, ValueId to);

    QWidget& m_window;
    Document& m_document;
    GraphPresenter& m_graph;
    FileCommands& m_files;
    const Actions::Surgery& m_actions;
    JobLane m_trying{m_document.jobs(), JobLane::Order::Background};
    JobLane m_opening{m_document.jobs()};
};

} // namespace graft
