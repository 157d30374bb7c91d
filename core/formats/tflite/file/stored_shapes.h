#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// A file gives a size for each dynamic dimension, and some runtimes trust it. In the graphs that were edited, this
/// makes those sizes follow from the ones of the inputs again.
Model withCurrentStoredShapes(Model model);
/// The same for one graph, edited or not.
Graph withCurrentStoredShapes(const Graph& graph);

} // namespace graft::tflite
