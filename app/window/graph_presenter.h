#pragma once

#include "app/window/document.h"
#include "core/inspect/reach.h"
#include "views/panels/inspector_pages.h"
#include "views/scene/highlight.h"
#include "views/scene/scene_source.h"

class QComboBox;

namespace graft {

class Canvas;
class Inspector;
class SearchBox;

/// Keeps the canvas, the inspector and the search in step with the document and with each other.
class GraphPresenter : public QObject {
    Q_OBJECT

public:
    struct Widgets {
        Canvas& canvas;
        Inspector& inspector;
        SearchBox& search;
        QComboBox& graphs;
    };

    GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets);

    std::size_t graph() const { return m_graph; }
    Location selection() const { return {m_graph, m_selected}; }
    const SceneOptions& options() const { return m_options; }
    /// Whether the canvas shows the current step.
    bool isSceneCurrent() const;

    void setOptions(const SceneOptions& options);
    void setHighlight(std::shared_ptr<const Highlight> highlight);
    /// Greys out all but what the selection comes from, or goes to, until something else is selected.
    void showReach(Direction direction);
    void redraw();
    /// Selects it, and brings it into view with as many of the `neighbours` as fit.
    void goTo(const Location& location, const std::vector<NodeId>& neighbours = {});
    void inspectSelection() { inspect(m_selected); }

Q_SIGNALS:
    /// The user asked for a place, so the graph should be in sight.
    void navigated();
    void selectionChanged();
    void sceneShown();

private:
    void onOpened();
    void onChanged();
    void showResultOfStep();
    void listGraphs();
    void switchGraph(std::size_t graph);
    void showScene(std::shared_ptr<const Scene> scene);
    void inspect(const Target& target);
    void markFound();
    void revealWhenDrawn(std::vector<Target> targets, bool center);

    Document& m_document;
    SceneSource& m_scenes;
    Widgets m_widgets;
    std::size_t m_graph = 0;
    Target m_selected;
    std::shared_ptr<const Highlight> m_highlight;
    std::shared_ptr<const Highlight> m_reach;
    SceneOptions m_options;
    /// What to bring into view once the scene on its way has come.
    std::vector<Target> m_wanted;
    bool m_wantsCenter = false;
    JobLane m_drawing{m_document.jobs()};
};

} // namespace graft
