#pragma once

#include "core/formats/tflite/quantize/options.h"
#include "core/graph/edit.h"

/// The weights and biases of convolutions and FULLY_CONNECTED.
namespace graft::quantize {

/// Empty if it need not.
std::string whyLayerStaysFloat(const Graph& graph, NodeId id, const Options& options);

/// Symmetric int8 scales, by output channel unless the options say otherwise. Weights that have such scales keep them.
Quantization layerWeightScales(const Graph& graph, const Op& layer, const Options& options);

/// Likewise, for a layer whose activations stay in float.
Quantization hybridWeightScales(const Graph& graph, const Op& layer, const Options& options);

/// What the data tells about a layer.
struct LayerAid {
    /// By channel. The bias makes up for what the rounding of the weights does to them.
    std::vector<float> inputMeans;
    /// Its weights as integers at these scales, unless each is to go to its nearest step.
    Buffer steps;
    Quantization scales;
};

struct LayerScales {
    float input = 1;
    /// Of weights that are computed.
    float weights = 1;
    float result = 1;
    const LayerAid* aid = nullptr;
};

/// Gives the node integer weights and an integer bias. `layer` is read from `floats`, the graph before the edit.
void quantizeLayer(Edit& edit, Node& node, const Graph& floats, const Op& layer, const LayerScales& scales,
                   const Options& options);

} // namespace graft::quantize
