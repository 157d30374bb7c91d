#pragma once

#include "core/graph/graph.h"

namespace graft {

/// The first flaw in the graph's structure, if it has one. Such a graph can be shown and exported, but not rewritten.
std::optional<std::string> findDefect(const Graph& graph);

} // namespace graft
