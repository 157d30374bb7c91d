#pragma once

#include "core/graph/graph.h"

namespace graft::tflite {

/// Follows LiteRT's arena planner (arena_planner.cc, 2.2 to 2.4). It lets reshapes and some arithmetic reuse their
/// input's memory. Before it lets an op write in place, it counts the readers of the first and the last tensor of
/// such a chain, but not of those between. XNNPACK plans its own memory, and is not affected.
std::vector<Overwrite> findOverwrites(const Graph& graph);

/// Gives the writer a copy of the tensor to write over.
void copyBeforeWriter(Edit& edit, const Overwrite& overwrite);

} // namespace graft::tflite
