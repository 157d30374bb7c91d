#pragma once

#include "core/graph/model.h"

namespace graft {

/// Whether the node rounds to a few bits, or to whole numbers.
bool rounds(const Graph& graph, NodeId id);
bool roundsAnywhere(const Model& model);

/// Marks, by id, the nodes whose results reach an op that rounds to a few bits. There, one unit in the last place
/// can become a whole quantization step.
std::vector<bool> nodesFeedingRounding(const Model& model, std::size_t index);

bool anyMarked(const std::vector<bool>& marks, const std::vector<NodeId>& nodes);

/// Whether any op rounds, or gives a quantized result.
bool hasIntegerSteps(const Graph& graph);

} // namespace graft
