#pragma once

#include "core/formats/tflite/quantize/options.h"
#include "core/formats/tflite/quantize/ranges.h"

#include <map>

namespace graft::quantize {

/// Ops of one graph that are to stay in float, each with the reason.
using KeptOps = std::map<NodeId, std::string>;

/// Where integer kernels would run, but the signal would not survive them.
struct Fragile {
    struct End {
        std::string reason;
        /// Only 8 bits are too few.
        bool fitsInt16 = false;
    };

    KeptOps ops;
    /// The ops among those at which the damage would be done.
    std::vector<NodeId> causes;
    /// The inputs and outputs that must not become integers either.
    std::map<ValueId, End> ioTensors;
};

Fragile fragileIn(const Graph& graph, const RangeSource& ranges, const Options& options);

} // namespace graft::quantize
