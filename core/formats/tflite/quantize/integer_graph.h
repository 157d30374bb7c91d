#pragma once

#include "core/formats/tflite/quantize/plan.h"

namespace graft::quantize {

struct QuantizedGraph {
    Graph graph;
    /// For each tensor that is new, the float one that it stands for. Ops and other tensors keep their ids.
    std::unordered_map<ValueId, ValueId> origins;
    /// See `GraphPlan::relevant`.
    Ranges relevant;
};

/// Carries the plan out. Inputs and outputs stay float.
QuantizedGraph integerGraph(const Graph& graph, std::size_t index, const GraphPlan& plan, const Options& options,
                            const Calibration& calibration);

} // namespace graft::quantize
