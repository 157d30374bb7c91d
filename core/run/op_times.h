#pragma once

#include "core/graph/ids.h"
#include "core/run/requests.h"

#include <unordered_map>

namespace graft {

/// How a model is run while it is timed.
struct Timing {
    static constexpr int mostThreads = 64;

    Kernels kernels = Kernels::Xnnpack;
    int threads = 1;

    bool operator==(const Timing&) const = default;
};

/// In one run of the model, over all turns of the loops around it.
struct OpTime {
    /// Without the subgraphs that it runs.
    double seconds = 0;
    Kernels kernels = Kernels::Builtin;
    /// How many of XNNPACK's operators did its work.
    int operators = 0;
};

/// For each graph, the ops that ran. One that was fused into another takes no time.
using OpTimes = std::vector<std::unordered_map<NodeId, OpTime>>;

} // namespace graft
