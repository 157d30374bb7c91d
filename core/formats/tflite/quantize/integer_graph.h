#pragma once

#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/plan.h"

namespace graft::quantize {

struct QuantizedGraph {
    Graph graph;
    /// For each tensor that is new, the float one that it stands for. Ops and other tensors keep their ids.
    std::unordered_map<ValueId, ValueId> origins;
    /// See `GraphPlan::relevant`.
    Ranges relevant;
};

/// Carries the plans out: one in the mode of the options, and one in int16. Inputs and outputs stay float.
QuantizedGraph integerGraph(const Graph& graph, const GraphPlan& plan, const GraphPlan& wide, const Options& options,
                            const std::unordered_map<NodeId, LayerAid>& aids);

} // namespace graft::quantize
