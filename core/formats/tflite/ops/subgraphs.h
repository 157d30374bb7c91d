#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// Whether an option of this name holds the index of a subgraph, or a list of them.
bool namesSubgraphs(std::string_view option);

std::vector<Call> callsIn(const Node& node);

/// One subgraph as the main graph of a model, with only those that it runs.
Model startingAt(const Model& model, std::size_t graph);

} // namespace graft::tflite
