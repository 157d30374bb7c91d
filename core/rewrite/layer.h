#pragma once

#include "core/rewrite/clamp.h"

/// A layer as a quantizer sees it: the op with weights, and what would be fused into it.
namespace graft {

/// A run of ops whose inner tensors need no range of their own.
struct Stage {
    std::vector<NodeId> nodes;
    ValueId result = noValue;
    /// What its activations limit the result to.
    Bounds bounds;
};

struct Layer {
    /// The op with weights, its bias or normalization, and its activation.
    Stage own;
    /// The sum with a skip connection, and its activation.
    std::optional<Stage> residual;
};

/// The node must be of a layer's kind, and lift.
Layer layerAt(const Graph& graph, NodeId id);

/// The FakeQuant that reads a tensor, directly or through reshapes and identities; or `noNode`.
NodeId fakeQuantAfter(const Graph& graph, ValueId id);
/// The tensor before any reshapes, transposes and identities that lead to this one.
ValueId beforeMoves(const Graph& graph, ValueId id);

} // namespace graft
