#pragma once

#include "core/graph/graph.h"

namespace graft {

/// Some nodes of a graph as a graph of their own, under the same ids. The ops that unpack their weights come along.
/// Its inputs are the other tensors that they read, and its outputs the ones that are used outside.
Graph extractRegion(const Graph& graph, const std::vector<NodeId>& nodes);

/// A region with its ids counted from zero, so that tables by id no longer cost what they do for the whole graph.
Graph compacted(const Graph& region);

} // namespace graft
