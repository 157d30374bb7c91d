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
class MatchesPanel;
class SearchBox;

/// Keeps the canvas, the matches, the inspector and the search in step with the document and with each other.
class GraphPresenter : public QObject {
    Q_OBJECT

public:
    struct Widgets {
        Canvas& canvas;
        MatchesPanel& matches;
        Inspector& inspector;
        SearchBox& search;
        QComboBox& graphs;
    };

    GraphPresenter(Document& document, SceneSource& scenes, const Widgets& widgets);

    std::size_t graph() const { return m_graph; }
    Location selection() const { return {m_graph, m_selected}; }
    layout::LongEdges longEdges() const { return m_longEdges; }

    void setLongEdges(layout::LongEdges longEdges);
    void setHighlight(std::shared_ptr<const Highlight> highlight);
    /// Greys out all but what the selection comes from, or goes to, until something else is selected.
    void showReach(Direction direction);
    void redraw();
    void goTo(const Location& location);
    void chooseMatch(int offset);
    void applyChosenMatch();
    void applyChosenRule();
    /// Applies the first match of the default set.
    void applyNextMatch();

Q_SIGNALS:
    /// The user asked for a place, so the graph should be in sight.
    void navigated();
    void selectionChanged();

private:
    void onOpened();
    void onChanged();
    void onChoiceChanged();
    void showResultOfStep();
    void listGraphs();
    void switchGraph(std::size_t graph);
    void showScene(std::shared_ptr<const Scene> scene);
    bool isSceneCurrent() const;
    void inspect(const Target& target);
    void mark();
    void revealWhenDrawn(std::vector<Target> targets, bool center);
    void preview(const FoundMatch& found);

    Document& m_document;
    SceneSource& m_scenes;
    Widgets m_widgets;
    std::size_t m_graph = 0;
    Target m_selected;
    std::shared_ptr<const Highlight> m_highlight;
    std::shared_ptr<const Highlight> m_reach;
    layout::LongEdges m_longEdges = layout::LongEdges::Automatic;
    /// What to bring into view once the scene on its way has come.
    std::vector<Target> m_wanted;
    bool m_wantsCenter = false;
    JobLane m_drawing{m_document.jobs()};
    JobLane m_previewing{m_document.jobs()};
};

} // namespace graft
