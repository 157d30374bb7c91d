#pragma once

#include "core/graph/graph.h"

namespace graft::test {

/// A small graph that runs, made of the ops and the patterns that the rules know, with fan-out, joins, dead ends and
/// several outputs. By its seed it is float, float with a dynamic batch, or int8.
Graph randomGraph(unsigned seed);

} // namespace graft::test
