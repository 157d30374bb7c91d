#pragma once

#include "core/io/format.h"

/// The `Conversion` of frozen graphs.
namespace graft::graphdef {

using Purpose = Conversion::Purpose;

Model toTflite(const Graph& source, Purpose purpose);
/// One serialized NodeDef. The inputs that are not constant become those of the model.
Model nodeToTflite(const std::string& definition, const std::vector<Value>& inputs, std::size_t resultCount);

/// With each Switch on a known flag, and the Merge after it, as an Identity. What the other branch reads then has no
/// producer, so only the ops that the outputs need are sound.
Graph withKnownBranches(const Graph& graph);

/// LiteRT's arithmetic stops at the largest float, where TensorFlow's goes on to infinity or NaN.
Sample withTensorFlowInfinities(const Graph& graph, Sample results);

} // namespace graft::graphdef
