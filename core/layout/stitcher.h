#pragma once

#include "core/layout/ranked.h"
#include "core/layout/solver.h"

namespace graft::layout {

/// Lays out each piece in turn, and stacks them into one drawing: a centre for each box and a curve for each link.
SegmentLayout stitch(const RankedDiagram& diagram, const std::vector<Piece>& pieces, Solver& solver,
                     const std::stop_token& stop);

} // namespace graft::layout
