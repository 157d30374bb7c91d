#pragma once

#include "core/formats/tflite/quantize/ranges.h"

/// Ops that have an integer kernel, but numbers on which it would go wrong.
namespace graft::quantize {

/// Why the op must stay in float. Empty if it need not.
std::string hazardOf(const Graph& graph, NodeId id, const RangeSource& ranges, const Options& options);

/// For a float op that cannot take zero: the op that adds an epsilon too small for integers, those between the two,
/// and any sum of squares that the epsilon is added to.
std::vector<NodeId> epsilonOpsBefore(const Graph& graph, NodeId id, const RangeSource& ranges, const Options& options);

} // namespace graft::quantize
