#pragma once

#include "core/layout/engine.h"
#include "views/scene/unplaced_scene.h"

#include <deque>
#include <mutex>

namespace graft {

layout::Diagram diagramOf(const Scene& scene);

/// Turns graphs into scenes, and keeps what makes the next one quick. Any thread may call it, and it blocks.
class SceneSource {
public:
    std::shared_ptr<const Scene> sceneOf(const SceneSubject& subject, const SceneOptions& options = {},
                                         const std::stop_token& stop = {});
    /// Two snapshots in one drawing. It is not remembered.
    std::shared_ptr<const Scene> overlayOf(const SceneSubject& before, const SceneSubject& after,
                                           const SceneOptions& options, const std::stop_token& stop);

    /// A few ops with no boxes for their inputs and outputs. It is not remembered.
    std::shared_ptr<const Scene> sketchOf(const SceneSubject& region, const std::stop_token& stop);

private:
    std::shared_ptr<Scene> placed(Scene unplaced, const std::stop_token& stop);

    std::mutex m_mutex;
    layout::Solver m_solver;
    Rulers m_rulers;
    std::deque<std::shared_ptr<const Scene>> m_recent;
};

} // namespace graft
