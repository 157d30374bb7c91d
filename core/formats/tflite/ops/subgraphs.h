#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// Whether an option of this name holds the index of a subgraph, or a list of them.
bool namesSubgraphs(std::string_view option);

std::vector<Call> callsIn(const Node& node);
Node withCallsRenumbered(Node node, const Renumbering& renumber);

/// The indices of a subgraph and of those that it runs. Throws `Error` if one is missing.
std::vector<std::size_t> graphsRunFrom(const Model& model, std::size_t graph);
/// A model of just those, in that order.
Model startingAt(const Model& model, std::size_t graph);

} // namespace graft::tflite
