#pragma once

#include "views/scene/picture.h"
#include "views/scene/scene_source.h"

namespace graft {

/// Some changes of one graph with the ops around them: a part for before, and one for after. Of very many changes, it
/// shows the first.
Picture pictureOfChanges(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                         SceneSource& scenes, const std::stop_token& stop);

} // namespace graft
