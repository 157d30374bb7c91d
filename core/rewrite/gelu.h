#pragma once

#include "core/graph/graph.h"

namespace graft {

/// x × 0.5 × (1 + erf(x / √2)), or its form with tanh, in any order of the arithmetic.
struct SpelledGelu {
    ValueId input = noValue;
    bool isApproximate = false;
    /// The one that gives the result is last.
    std::vector<NodeId> nodes;
};

std::optional<SpelledGelu> geluEndingAt(const Graph& graph, NodeId id);

} // namespace graft
