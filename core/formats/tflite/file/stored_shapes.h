#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// A file gives a size for each dynamic dimension, and some runtimes trust it. This makes those sizes follow from the
/// ones of the inputs again: in the graphs of a model that were edited, or in one graph.
Model withCurrentStoredShapes(Model model);
Graph withCurrentStoredShapes(const Graph& graph);
Value withStoredShape(Value value, const Shape& shape);

} // namespace graft::tflite
