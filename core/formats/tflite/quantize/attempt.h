#pragma once

#include "core/formats/tflite/quantize/integer_graph.h"
#include "core/formats/tflite/quantize/rounded_weights.h"
#include "core/formats/tflite/quantize/small_layers.h"

namespace graft::quantize {

/// For each graph, the ops that are more precise than the mode.
struct Mix {
    std::vector<KeptOps> inFloat;
    /// In the int8 mode these have int16 activations, and in the int4 mode int8 weights, if they can.
    std::vector<std::set<NodeId>> wide;
};

/// The model in fewer bits, with float inputs and outputs.
struct Attempt {
    Plan plan;
    /// The float model whose tensors it stands for. Unlike the original, it has the channels equalized.
    Model reference;
    std::vector<QuantizedGraph> graphs;
    Model result;
};

/// Quantizes one model with any mix, and keeps the rounded weights for the next.
class Attempts {
public:
    /// The arguments must outlive it.
    Attempts(const Model& floats, const Options& options, const Calibration& calibration, SmallLayers smallLayers,
             const std::stop_token& stop);

    /// The ops whose quantized form the target or the oldest runtime refuses stay in float too.
    Attempt make(Mix mix, const Progress& progress = {});

private:
    /// The steps were made for weights whose nearest steps have this hash.
    using Rounded = std::pair<std::size_t, Buffer>;

    Attempt build(const Mix& mix, const Progress& progress);
    Plan planFor(const Mix& mix) const;
    QuantizedGraph inIntegers(std::size_t index, Attempt& made, const Progress& progress);
    bool addRefusals(const Attempt& made, Mix& mix) const;

    const Model& m_floats;
    const Options& m_options;
    const Calibration& m_calibration;
    SmallLayers m_smallLayers;
    const std::stop_token& m_stop;
    WeightOwners m_owners;
    ByOp<Rounded> m_rounded;
};

} // namespace graft::quantize
