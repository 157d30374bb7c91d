#pragma once

#include "core/graph/graph.h"

namespace graft::tflite {

/// The operator version that LiteRT's converter gives this node.
std::int32_t requiredVersion(const Graph& graph, const Node& node);

/// A new or changed node, ready for the file: with at least that version, and with a table for its options.
Node withRequiredVersion(const Graph& graph, Node node);

/// Likewise, for a node whose types have changed, so that its former version says nothing.
Node withExactVersion(const Graph& graph, Node node);

} // namespace graft::tflite
