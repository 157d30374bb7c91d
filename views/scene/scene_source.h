#pragma once

#include "core/layout/engine.h"
#include "views/scene/box_content.h"

#include <deque>
#include <mutex>

namespace graft {

layout::Diagram diagramOf(const Scene& scene);

/// Turns graphs into scenes, and keeps what makes the next one quick. Any thread may call it, and it blocks.
class SceneSource {
public:
    std::shared_ptr<const Scene> sceneOf(const std::shared_ptr<const Graph>& graph, layout::LongEdges longEdges,
                                         const std::stop_token& stop = {});

    /// A few ops with no boxes for their inputs and outputs. It is not remembered.
    std::shared_ptr<const Scene> sketchOf(const std::shared_ptr<const Graph>& region, const std::stop_token& stop);

private:
    struct Recent {
        std::shared_ptr<const Scene> scene;
        layout::LongEdges longEdges;
    };

    std::mutex m_mutex;
    layout::Solver m_solver;
    Rulers m_rulers;
    std::deque<Recent> m_recent;
};

} // namespace graft
