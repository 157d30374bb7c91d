#pragma once

#include "core/rewrite/rewriter.h"
#include "core/rewrite/transposes/handlers.h"

#include <map>

namespace graft {

/// Which ops around a transpose should work in the layout on its other side.
struct TransposePlan {
    /// Each tensor as it is now is the Transpose, by this, of its form in the other layout.
    Ints permutation;
    std::map<NodeId, MovedOp> ops;
    /// The tensors that are needed in the other layout.
    std::vector<ValueId> tensors;
    /// The transposes that make or read those tensors and that can take either layout, with their permutations.
    std::map<NodeId, Ints> transposes;
    /// How many transposes it saves.
    int saved = 0;
};

/// The best plan for the ops connected to `start`, a tensor that the transpose `root` makes or reads. Empty if it saves
/// nothing, or if another transpose with a lower id would find the same.
std::optional<TransposePlan> planTransposes(const Graph& graph, NodeId root, ValueId start, const Ints& permutation);

void applyPlan(Rewriter& edit, const TransposePlan& plan);

/// Whether a permutation leaves the elements of a tensor of this shape in their order.
bool movesOnlyOnes(const Shape& shape, Ints permutation);

/// Whether a reshape makes the tensor for one reader, and could as well make its transpose.
bool isReshapedForEither(const Graph& graph, ValueId tensor, const Ints& permutation);

/// The permutation of a node that does nothing but transpose.
std::optional<Ints> permutationOf(const Graph& graph, NodeId id);

} // namespace graft
