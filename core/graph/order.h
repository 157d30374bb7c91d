#pragma once

#include "core/graph/graph.h"

namespace graft {

/// Each node's position in the order of execution, by id.
std::vector<std::size_t> positionsOf(const Graph& graph);

/// The order that stays closest to `places` while every node follows its inputs and opaque nodes keep their
/// sequence. Throws `Error` on a cycle.
std::vector<NodeId> executionOrder(const Graph& graph, const std::vector<std::size_t>& places);

} // namespace graft
