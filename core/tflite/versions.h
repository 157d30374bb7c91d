#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// The operator version that LiteRT's converter gives this node. It covers the ops that rules make, and the
/// settings that they change; any other node keeps the version of its file.
std::int32_t requiredVersion(const Graph& graph, const Node& node);

/// The oldest runtime, such as "2.10.0", that has the op versions that rules can add, if it is newer than `stated`.
std::optional<std::string> newerRuntimeNeeded(const Model& model, std::string_view stated);

} // namespace graft::tflite
