#pragma once

#include "core/graph/graph.h"
#include "core/graph/tensor.h"

namespace graft {

/// LiteRT's arithmetic stops at the largest float, where TensorFlow's goes on to infinity or NaN. Given LiteRT's
/// results for the last op of a frozen graph whose inputs are constant, this gives TensorFlow's. Throws `Error` where
/// those cannot be told. The results for any other format stay as they are.
Sample withTensorFlowInfinities(const Graph& graph, Sample results);

} // namespace graft
