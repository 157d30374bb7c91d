#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"

/// Which layers have their weights rounded by what they do to the layer's inputs, and the integers that come of that.
namespace graft::quantize {

/// Tells the weights that one layer alone reads, and that have no steps of their own yet. Those can be changed to suit
/// that layer without a second copy.
class WeightOwners {
public:
    explicit WeightOwners(const Model& model);

    bool hasOwnWeights(const Graph& graph, NodeId id) const;

private:
    std::unordered_map<const std::uint8_t*, int> m_readers;
};

/// Of a convolution with one group or of a FULLY_CONNECTED, whose weights are constant and in float32.
std::optional<Op> plainLayerAt(const Graph& graph, NodeId id);

/// How many patches of its input a layer should get, and how many numbers each has.
std::pair<std::size_t, std::size_t> patchesWantedBy(const Graph& graph, const Op& layer, const Options& options);

/// For the layers that have their own weights, within a fixed amount of memory.
ByOp<std::size_t> patchCountsFor(const Model& model, const Options& options);

/// The integers of a layer's weights, at these scales by channel or for the tensor.
std::vector<std::int8_t> layerSteps(const Graph& graph, const Op& layer, const Quantization& scales,
                                    std::span<const float> patches, bool isMeanCorrected, const std::stop_token& stop);

/// Calls `work` with each number below `count`, on all cores.
void inParallel(std::size_t count, const Progress& progress, const std::function<void(std::size_t)>& work);

} // namespace graft::quantize
