#pragma once

#include "app/window/document.h"
#include "app/window/page_presenter.h"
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
        PagePresenter& pages;
        SearchBox& search;
        QComboBox& graphs;
    };

    GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets);

    /// The graph on the canvas. Those that it runs open inside it.
    std::size_t root() const { return m_root; }
    const Location& selection() const { return m_selected; }
    /// The selected tensor, or the first result of the selected op.
    ValueId selectedTensor() const;
    /// Those in the graph of the selection, with what selected groups hold, in the order of execution.
    std::vector<NodeId> selectedOps() const;
    bool hasSelectedOps() const;
    const Folding& folding() const { return m_folding; }
    const std::shared_ptr<Outliner>& outliner() const { return m_outliner; }
    const SceneOptions& options() const { return m_options; }
    /// Whether the canvas shows the current step.
    bool isSceneCurrent() const;

    void setOptions(const SceneOptions& options);
    /// It holds from the next drawing on.
    void setFoldsLargeGraphs(bool folds) { m_foldsLargeGraphs = folds; }
    void setFolded(bool isFolded);
    /// The `anchor` is selected, and keeps its place on the screen.
    void setFolding(Folding folding, const std::optional<Location>& anchor = {});
    void setHighlight(std::shared_ptr<const Highlight> highlight);
    /// Greys out all but what the selection comes from, or goes to, until something else is selected.
    void showReach(Direction direction);
    void redraw();
    /// Selects it, opens the way to it, and brings it into view with as many of the `neighbours` as fit.
    void goTo(const Location& location, const std::vector<NodeId>& neighbours = {});
    /// Puts another graph on the canvas.
    void enter(const Location& location);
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
    void switchRoot(std::size_t graph);
    /// Switches the root, unless it runs the graph.
    void reach(std::size_t graph);
    void showScene(const std::shared_ptr<const Scene>& scene);
    void inspect(Location location);
    void markFound();
    void revealWhenDrawn(std::vector<Location> locations, bool center);

    Document& m_document;
    SceneSource& m_scenes;
    Widgets m_widgets;
    std::shared_ptr<Outliner> m_outliner = std::make_shared<Outliner>();
    std::size_t m_root = 0;
    Location m_selected;
    Folding m_folding;
    bool m_foldsLargeGraphs = true;
    /// The user has folded or unfolded this model, so its size no longer decides.
    bool m_choseFolding = false;
    std::optional<Location> m_anchor;
    std::shared_ptr<const Highlight> m_highlight;
    std::shared_ptr<const Highlight> m_reach;
    SceneOptions m_options;
    /// What to bring into view once the scene on its way has come.
    std::vector<Location> m_wanted;
    bool m_wantsCenter = false;
    JobLane m_drawing{m_document.jobs()};
};

} // namespace graft
