#pragma once

#include "core/graph/node.h"

#include <functional>
#include <optional>

namespace graft {

/// Is called for the nodes of a graph in order, and gives the shape of each result where its rank is known. Empty for
/// an op whose shapes Graft does not know. Throws `Error` with the reason if the inputs do not suit the op.
using ShapeInference = std::function<std::optional<std::vector<std::optional<Shape>>>(const Node&)>;

} // namespace graft
