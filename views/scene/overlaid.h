#pragma once

#include "views/scene/scene.h"

namespace graft {

/// Two unplaced scenes of one history as one. It is of the later graph, and also has the boxes and edges that are gone.
/// Neither may have an open body.
Scene overlaid(const Scene& before, Scene after);

} // namespace graft
