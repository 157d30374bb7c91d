#pragma once

#include "core/graph/graph.h"

namespace graft::tflite {

/// The operator version that LiteRT's converter gives this node. It covers the ops that rules make, and the
/// settings that they change; any other node keeps the version of its file.
std::int32_t requiredVersion(const Graph& graph, const Node& node);

} // namespace graft::tflite
