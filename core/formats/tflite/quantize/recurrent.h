#pragma once

#include "core/formats/tflite/quantize/ranges.h"
#include "core/graph/edit.h"

/// LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM and SVDF in integers, with the scales that their kernels expect.
namespace graft::quantize {

/// The inputs of an LSTM. Weights, biases and norms come in fours, one for each gate.
enum LstmSlot : std::uint8_t {
    InputWeights = 1,
    Peepholes = 9,
    GateBiases = 12,
    Projection = 16,
    ProjectionBias = 17,
    OutputState = 18,
    CellState = 19,
    Norms = 20,
};
inline constexpr std::size_t gateCount = 4;
/// The intermediate after those of the gates.
inline constexpr std::size_t hidden = gateCount;

enum SvdfSlot : std::uint8_t { Features = 1, Time = 2, Bias = 3, State = 4 };

/// Whether it could be quantized, if only the model stored the ranges of its state and its intermediates.
bool lacksOnlyInnerRanges(const Graph& graph, NodeId id);
/// Empty if it need not.
std::string whyRecurrentStaysFloat(const Graph& graph, NodeId id, const RangeSource& ranges);

Quantization recurrentResultScale(const Graph& graph, NodeId id, const RangeSource& ranges);

/// Gives the node integer weights, state and intermediates. `floats` is the graph before the edit.
void quantizeRecurrent(Edit& edit, Node& node, const Graph& floats, float inputScale, const Quantization& resultScale);

} // namespace graft::quantize
