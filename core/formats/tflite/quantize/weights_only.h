#pragma once

#include "core/formats/tflite/quantize/integer_graph.h"

namespace graft::quantize {

/// The modes that leave activations in float. It fills the plan with what it did.
QuantizedGraph smallWeightsGraph(const Graph& graph, GraphPlan& plan, const Options& options, const KeptOps& kept);

} // namespace graft::quantize
