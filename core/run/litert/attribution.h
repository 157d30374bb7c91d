#pragma once

#include "core/graph/graph.h"
#include "core/run/op_times.h"

namespace graft::litert {

/// The time of each op of `original`, from the events of the graph that ran in its place. That one has the same ids for
/// the tensors that they share.
OpTimes::value_type attribute(const std::vector<Event>& events, const Graph& ran, const Graph& original);

} // namespace graft::litert
