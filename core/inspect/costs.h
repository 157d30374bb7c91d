#pragma once

#include "core/graph/graph.h"

namespace graft {

/// Dynamic sizes count as the file suggests them, or as 1.
struct Cost {
    std::int64_t parameters = 0;
    std::int64_t weightBytes = 0;
    std::int64_t multiplyAccumulates = 0;
    /// Of all the activations that must be in memory while it runs, with none overwritten in place.
    std::int64_t liveBytes = 0;
};

struct GraphCosts {
    /// An op that only unpacks weights is a part of those that read them.
    std::vector<std::pair<NodeId, Cost>> ops;
    /// Shared weights count once, and the live bytes are those at the peak.
    Cost total;
    NodeId peak = noNode;
};

GraphCosts costsOf(const Graph& graph);

} // namespace graft
