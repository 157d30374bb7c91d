#pragma once

#include "core/rewrite/driver.h"

namespace graft {

/// One changed part of a graph, before and after. The two have the same inputs, and outputs that should be equal.
struct RegionPair {
    Graph before;
    Graph after;
};

/// The separate parts that a pass changed. A part whose results nothing uses has no pair.
std::vector<RegionPair> changedRegions(const Pass& pass);

} // namespace graft
