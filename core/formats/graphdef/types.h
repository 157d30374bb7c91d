#pragma once

#include "core/graph/graph.h"
#include "core/graph/shape_inference.h"

namespace graft::graphdef {

/// Gives the results of the nodes, which are in order, the types of their translations to TFLite. Where there is no
/// translation, the type that a result already has is filled in from the node's attributes and inputs.
void inferTypes(const std::vector<Node>& nodes, std::vector<Value>& values);

/// The graph may be that of an edit, and must outlive the result.
ShapeInference shapeInference(const Graph& graph);

} // namespace graft::graphdef
