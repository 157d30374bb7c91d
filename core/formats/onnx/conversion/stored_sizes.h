#pragma once

#include "core/graph/graph.h"

namespace graft::onnx {

/// A TFLite file stores a size for each dynamic one, and the runtime prepares the model for those first. They are 1
/// unless that is too small for its windows.
Graph withSizesThatFit(const Graph& converted);

} // namespace graft::onnx
