#pragma once

#include "app/window/graph_presenter.h"

namespace graft {

class DiffView;

/// Feeds the diff view with two points of the history. While it is shown, it follows the current step.
class DiffPresenter : public QObject {
public:
    DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph, DiffView& view,
                  Inspector& inspector);

    JobLane& lane() { return m_comparing; }

    void show(int from, int to);
    void showCurrentStep();
    void hide();

private:
    void compare(std::optional<std::size_t> graph, NodeId focus);

    Document& m_document;
    SceneSource& m_scenes;
    const GraphPresenter& m_graph;
    DiffView& m_view;
    bool m_isShown = false;
    int m_from = 0;
    int m_to = 0;
    JobLane m_comparing;
};

} // namespace graft
