#pragma once

#include "views/scene/ruler.h"
#include "views/scene/scene.h"

namespace graft {

/// What a scene shows.
struct SceneSubject {
    /// A graph without its model, and so with no groups and no bodies.
    SceneSubject(std::shared_ptr<const Graph> bare, std::size_t index = 0) : graph(std::move(bare)), graphIndex(index)
    {
    }
    SceneSubject(std::shared_ptr<const Structure> of, Folding open)
        : graph(of->model.graphs[of->root]), graphIndex(of->root), structure(std::move(of)), folding(std::move(open))
    {
    }

    std::shared_ptr<const Graph> graph;
    std::size_t graphIndex = 0;
    std::shared_ptr<const Structure> structure;
    Folding folding;
};

/// A scene with its boxes filled and sized and its edges joined, but nothing placed. What is folded costs nothing. The
/// boxes of unchanged ops are taken from an `earlier` scene.
Scene unplacedScene(const SceneSubject& subject, const SceneOptions& options, Rulers& rulers,
                    bool showsInterface = true, const Scene* earlier = nullptr);

} // namespace graft
