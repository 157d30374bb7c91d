#pragma once

#include "core/graph/model.h"

#include <map>

namespace graft {

/// Dynamic sizes count as the file suggests them, or as 1.
struct Cost {
    std::int64_t parameters = 0;
    std::int64_t weightBytes = 0;
    std::int64_t multiplyAccumulates = 0;
    /// Of all the activations that must be in memory while it runs, with none overwritten in place.
    std::int64_t liveBytes = 0;

    /// Live bytes take the larger of the two.
    void add(const Cost& other, double runs = 1);
};

/// For one run of its graph. Shared weights belong to the first op that reads them.
struct OpCost {
    NodeId node = noNode;
    Cost own;
    /// With the subgraphs that it runs: a loop's for each turn, and the costliest of several branches.
    Cost withBodies;
};

struct GraphCosts {
    /// An op that only unpacks weights is a part of those that read them.
    std::vector<OpCost> ops;
    /// With bodies, and with the constants that no op reads.
    Cost total;
    /// Where the live bytes are most.
    NodeId peak = noNode;
    /// For one run of the entry.
    double runs = 0;
    /// A graph's index, and an op in it.
    std::pair<std::size_t, NodeId> firstCaller{0, noNode};
};

struct ModelCosts {
    /// By index: the entry, and the subgraphs that it runs.
    std::map<std::size_t, GraphCosts> graphs;
    Cost total;
    /// Loops whose length depends on the data. Each counts as one turn.
    std::int64_t openLoops = 0;
};

ModelCosts costsOf(const Model& model, std::size_t entry = 0);

} // namespace graft
