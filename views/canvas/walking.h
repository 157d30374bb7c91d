#pragma once

#include "views/scene/scene.h"

namespace graft {

/// The nearest box that an arrow key leads to: along an edge, or sideways to one with the same source or reader.
std::size_t boxToward(const Scene& scene, std::size_t box, int key);

} // namespace graft
