#pragma once

#include "app/window/graph_presenter.h"

namespace graft {

class DiffView;

/// Feeds the diff view with two points of the history. While it is shown, it follows the current step.
class DiffPresenter : public QObject {
    Q_OBJECT
public:
    DiffPresenter(Document& document, SceneSource& scenes, const GraphPresenter& graph, DiffView& view,
                  Inspector& inspector);

    bool hasOtherFile() const { return m_other.has_value(); }

    void show(int from, int to);
    void showCurrentStep();
    /// Reads another file, and shows it beside the current step. It stays in the lists of steps.
    void compareWith(const QString& path);
    void hide();

Q_SIGNALS:
    /// The other file is read, so the diff should be in sight.
    void needed();

private:
    void compare(std::optional<std::size_t> graph, NodeId focus);

    Document& m_document;
    SceneSource& m_scenes;
    const GraphPresenter& m_graph;
    DiffView& m_view;
    bool m_isShown = false;
    int m_from = 0;
    int m_to = 0;
    std::optional<Model> m_other;
    QString m_otherName;
    JobLane m_reading{m_document.jobs()};
    JobLane m_comparing{m_document.jobs()};
};

} // namespace graft
