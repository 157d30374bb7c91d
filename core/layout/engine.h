#pragma once

#include "core/layout/diagram.h"
#include "core/layout/solver.h"

namespace graft::layout {

/// Draws a diagram in segments. Those that the solver has seen before cost next to nothing.
Drawing draw(const Diagram& diagram, LongEdges longEdges, Solver& solver, const std::stop_token& stop = {});

} // namespace graft::layout
