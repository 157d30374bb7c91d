#pragma once

#include "core/layout/diagram.h"

#include <functional>

namespace graft::layout {

/// Draws what is in each frame on its own, from the inside out. An edge gets a port at each border that it crosses.
Drawing drawFrames(const Diagram& diagram, const std::function<Drawing(const Diagram&)>& drawLevel);

} // namespace graft::layout
