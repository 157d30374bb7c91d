#pragma once

#include "core/graph/graph.h"

namespace graft {

/// An op as it must be when its tensors are in another layout. Each old tensor is the Transpose of a new one.
struct MovedOp {
    /// With its new settings, and still with its old operands.
    Op op;
    /// It drops axes, and those that remain are in the same order either way, so its results do not change.
    bool keepsResults = false;
    /// It adds up floats in another order.
    bool changesRounding = false;
};

/// How an operand follows its op into the new layout.
enum class OperandMove : std::uint8_t { Unchanged, Weights, Tensor };

OperandMove operandMove(const Graph& graph, const Op& op, ValueId operand, std::size_t rank);

/// Empty for an op that depends on the layout, or that is not known.
std::optional<MovedOp> movedOp(const Graph& graph, NodeId id, const Ints& permutation);

} // namespace graft
