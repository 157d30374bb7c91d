#pragma once

#include "core/formats/tflite/quantize/plan.h"

/// A tensor has one scale, so its narrow channels get few steps. The layer that makes it stretches them over the whole
/// range, and the layers that read it undo that in their weights (Nagel et al., 2019).
namespace graft::quantize {

/// The tensor then holds old × factor + offset, for each channel.
struct Stretch {
    std::vector<float> factors;
    std::vector<float> offsets;

    /// For numbers whose last axis is the channels.
    void applyTo(std::span<float> numbers) const;
};

struct Equalized {
    /// It has the same ids, and the plan's scales still suit it.
    Graph graph;
    std::unordered_map<ValueId, Stretch> stretches;
};

/// For the sake of the tensors that `plan` has in int8. Ops in float or in int16 take part too, so that keeping one
/// more precise costs its neighbours nothing. Only layers that `hasOwnWeights` do.
Equalized equalized(const Graph& graph, const GraphPlan& plan, const GraphPlan& wide, const RangeSource& ranges,
                    std::int64_t sampleCount, const std::function<bool(NodeId)>& hasOwnWeights);

} // namespace graft::quantize
