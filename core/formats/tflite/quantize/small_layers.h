#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"

#include <map>

namespace graft::quantize {

struct SmallWeights {
    Value weights;
    /// In blocks, the tensor of their scales.
    std::optional<Value> blockScales;
};

/// By the bytes and the shape of float weights, so that all who share those get the same.
using SmallLayers = std::map<std::pair<const std::uint8_t*, Shape>, SmallWeights>;

SmallLayers::key_type keyOf(const Value& weights);

/// Whether the op has a kernel for its weights in 4 bits.
bool takesFourBits(const Graph& graph, NodeId id);

/// For the modes with float activations: the weights that go to 4 bits, and with data, the 8-bit ones whose rounding is
/// compensated. Few are in float at a time, and the data runs once for each portion of the layers.
SmallLayers smallLayersOf(const Model& model, const Options& options, const Dataset* data, Runtime& runtime,
                          const Progress& progress, const std::stop_token& stop);

} // namespace graft::quantize
