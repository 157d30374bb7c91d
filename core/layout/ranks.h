#pragma once

#include "core/layout/diagram.h"

namespace graft::layout {

/// A row for each box, in linear time. Boxes sit as late as their readers allow, so inputs are beside their use.
/// Only an edge that closes a cycle fails to point down.
std::vector<int> rankBoxes(const Diagram& diagram);

} // namespace graft::layout
