#pragma once

#include "core/formats/tflite/quantize/fragile.h"
#include "core/formats/tflite/quantize/ranges.h"

#include <map>

namespace graft::quantize {

/// Which ops of one graph go to integers, and with which scales.
struct GraphPlan {
    std::unordered_set<NodeId> quantized;
    /// The ops that compute in float and stay so, each with the reason.
    std::map<NodeId, std::string> leftInFloat;
    /// For each activation that a quantized op reads or writes.
    std::unordered_map<ValueId, Quantization> scales;
    /// Where a kernel prescribes the scale of its result. If that is not the tensor's, a QUANTIZE follows.
    std::unordered_map<ValueId, Quantization> prescribed;
    /// For the same activations, the numbers that their readers can tell apart.
    Ranges relevant;
};

struct Plan {
    std::vector<GraphPlan> graphs;
    /// The ops of a mix that have more bits than the others. Their `leftInFloat` means nothing.
    std::vector<GraphPlan> wide;
    /// Some op lacked a range.
    bool missesRanges = false;
};

/// `kept` has, for each graph, the ops that stay in float even if they need not.
Plan planIntegers(const Model& model, const Options& options, const Calibration& calibration,
                  const std::vector<KeptOps>& kept);

} // namespace graft::quantize
