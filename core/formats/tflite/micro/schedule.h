#pragma once

#include "core/graph/graph.h"

/// Orders of a graph's ops that keep few bytes alive. The best one is too costly to find, so a caller tries both.
namespace graft::micro {

/// Finishes one branch before the next, the one that frees most first. This is the best order for a tree.
std::vector<NodeId> depthFirstOrder(const Graph& graph);
/// Always runs the op that is ready and adds least to what is alive.
std::vector<NodeId> greedyOrder(const Graph& graph);

} // namespace graft::micro
