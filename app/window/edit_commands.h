#pragma once

#include "app/window/actions.h"
#include "app/window/file_commands.h"
#include "app/window/graph_presenter.h"

namespace graft {

/// The edits of what is selected: which are possible, and the questions that they ask.
class EditCommands : public QObject {
    Q_OBJECT

public:
    EditCommands(QWidget& window, Document& document, GraphPresenter& graph, FileCommands& files,
                 const Actions::Edits& actions);

    /// Carries the actions out for as long as `bindings` lives.
    void bind(const QObject& bindings);
    void refreshActions(bool isGraphShown);

private:
    const Graph& graph() const;
    ValueId tensor() const { return m_graph.selectedTensor(); }
    edits::NodeRef op() const;
    std::string reference(ValueId id) const;
    std::vector<std::string> references(const std::vector<ValueId>& ids) const;

    void askForInterface();
    void askForName();
    void askForKey();
    void askForShape();
    void askForType();
    void askForAttribute();

    QWidget& m_window;
    Document& m_document;
    GraphPresenter& m_graph;
    FileCommands& m_files;
    const Actions::Edits& m_actions;
};

} // namespace graft
