#pragma once

#include "app/window/actions.h"
#include "app/window/graph_presenter.h"

namespace graft {

class OutlinePanel;

/// Opens and closes groups and bodies, makes the user's own groups, and keeps the outline in step.
class FoldingPresenter : public QObject {
    Q_OBJECT

public:
    struct Widgets {
        QWidget& window;
        Canvas& canvas;
        OutlinePanel& outline;
    };

    FoldingPresenter(Document& document, GraphPresenter& graph, const Actions::Folds& actions, const Widgets& widgets);

    /// For as long as `context` lives.
    void bind(QObject& context);
    void refreshActions(bool isGraphShown);

private:
    const Scene& scene() const;
    void showOutline();
    void toggle(const Location& location);
    /// The selected box if it is open, or else the one around it.
    std::size_t boxToClose() const;
    void openLevel();
    void closeLevel();
    void foldAll();
    void askToGroup();
    void regroup(const QString& label, std::size_t graph, std::function<Outline(const Outline&)> change,
                 bool hasNewGroup);

    Document& m_document;
    GraphPresenter& m_graph;
    const Actions::Folds& m_actions;
    Widgets m_widgets;
    JobLane m_grouping{m_document.jobs()};
};

} // namespace graft
