#pragma once

#include "core/formats/tflite/quantize/ranges.h"
#include "core/graph/edit.h"

/// LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM and SVDF in integers, with the scales that their kernels expect.
namespace graft::quantize {

/// Empty if it need not.
std::string whyRecurrentStaysFloat(const Graph& graph, NodeId id, const RangeSource& ranges);

Quantization recurrentResultScale(const Graph& graph, NodeId id, const RangeSource& ranges);

/// Gives the node integer weights, state and intermediates. `floats` is the graph before the edit.
void quantizeRecurrent(Edit& edit, Node& node, const Graph& floats, float inputScale, const Quantization& resultScale);

} // namespace graft::quantize
