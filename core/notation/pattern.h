#pragma once

#include "core/graph/model.h"
#include "core/notation/expression.h"

#include <map>
#include <variant>

/// An expression as a pattern: names are variables, and numbers match constants.
namespace graft::notation {

struct Occurrence {
    std::map<std::string, ValueId> variables;
    /// The op at the top of the pattern comes last.
    std::vector<NodeId> nodes;
};

/// Nothing; or why it does not fit though its ops are there; or where it fits.
using Fit = std::variant<std::monostate, std::string, Occurrence>;

/// Commutative ops match either way round. Constants at the end of an op's inputs may be left out, and so may
/// attributes, except a fused activation.
Fit fitAt(const Graph& graph, NodeId root, const Expression& pattern);

/// Throws `PlacedError` unless it starts with an op, and each op is one that the model or its format has.
void requireFitFor(const Model& model, const Expression& pattern);

/// By graph, in the order of execution.
std::vector<std::pair<std::size_t, Occurrence>> occurrencesOf(const Model& model, const Expression& pattern);

} // namespace graft::notation
