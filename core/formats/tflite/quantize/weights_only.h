#pragma once

#include "core/formats/tflite/quantize/integer_graph.h"
#include "core/formats/tflite/quantize/small_layers.h"

namespace graft::quantize {

struct WeightChoices {
    const KeptOps& inFloat;
    /// They get 8 bits rather than 4.
    const std::set<NodeId>& wide;
    const SmallLayers& rounded;
};

/// The modes that leave activations in float. It fills the plans with what it did.
QuantizedGraph smallWeightsGraph(const Graph& graph, GraphPlan& plan, GraphPlan& wide, const Options& options,
                                 const WeightChoices& choices);

} // namespace graft::quantize
