#pragma once

#include "core/graph/graph.h"
#include "core/run/requests.h"

#include <span>

namespace graft::litert {

/// XNNPACK names and numbers its events by its own operators, after fusing some ops and splitting others. Both lists
/// are in the order of execution, so they are aligned as two texts would be. Gives the index in `ops` for each event.
std::vector<std::size_t> alignXnnpackEvents(std::span<const Event> events, const Graph& graph,
                                            const std::vector<NodeId>& ops);

} // namespace graft::litert
