#pragma once

#include "core/notation/typed_rule.h"

/// From the ops of a graph back to text.
namespace graft::notation {

/// A pattern for the last of the ops, with those of the others that lead to it. Throws `Error` if some do not.
Expression patternOf(const Graph& graph, const std::vector<NodeId>& nodes);

/// Likewise, as an expression that computes the same. `nameOf` gives what a tensor is called.
Expression expressionOf(const Graph& graph, const std::vector<NodeId>& nodes,
                        const std::function<std::string(ValueId)>& nameOf);

/// The rule that does everywhere what an edit did at one tensor. Throws `Error` if no rule can say that.
TypedRule ruleForEdit(const Graph& before, const Graph& after, ValueId tensor);

} // namespace graft::notation
