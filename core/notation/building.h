#pragma once

#include "core/notation/expression.h"
#include "core/rewrite/rewriter.h"

/// From an expression to the ops of a graph.
namespace graft::notation {

/// The tensor that a name or `_` stands for. Throws `Error` if there is none.
using Resolver = std::function<ValueId(const Expression&)>;

struct Destination {
    /// New tensors are named after it.
    std::string name;
    /// What the result takes the place of. A constant gets its type.
    std::optional<Value> like;
    /// It has readers, so the result must be stored as it is.
    bool isBinding = false;
};

/// Adds the ops, and returns the result. Equal parts are built once. Throws `PlacedError`.
ValueId build(Edit& edit, const Expression& expression, const Resolver& resolve, const Destination& destination);

/// What `build` would give, at a cost that does not depend on the size of the graph.
Value resultOf(const Graph& graph, const Expression& expression, const Resolver& resolve,
               const Destination& destination);

/// Makes a tensor that has no producer hold a result of `build`, under its own id and name if it can.
/// Nodes from `firstNew` on are those that `build` added.
void handOver(Rewriter& edit, ValueId tensor, ValueId result, std::size_t firstNew);

} // namespace graft::notation
