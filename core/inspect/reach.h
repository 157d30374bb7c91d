#pragma once

#include "core/graph/graph.h"

#include <unordered_set>

namespace graft {

enum class Direction : std::uint8_t { Upstream, Downstream };

/// The ops that some tensors are computed from, or that are computed from them.
std::unordered_set<NodeId> reachOf(const Graph& graph, std::vector<ValueId> tensors, Direction direction);

} // namespace graft
