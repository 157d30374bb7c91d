#pragma once

#include "core/io/format.h"

/// The `Conversion` of frozen graphs.
namespace graft::graphdef {

using Purpose = Conversion::Purpose;

Model toTflite(const Graph& graph, Purpose purpose);
/// LiteRT's arithmetic stops at the largest float, where TensorFlow's goes on to infinity or NaN.
Sample withTensorFlowInfinities(const Graph& graph, Sample results);

} // namespace graft::graphdef
