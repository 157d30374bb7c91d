#pragma once

#include "core/graph/graph.h"

namespace graft::tflite {

/// How often a WHILE runs its body, or `most` + 1 if more often. Empty unless that follows from constants.
std::optional<std::int64_t> turnsOf(const Graph& caller, const Node& loop, const Graph& condition, const Graph& body,
                                    std::int64_t most);

} // namespace graft::tflite
