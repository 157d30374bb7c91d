#pragma once

#include "core/rewrite/rule.h"

/// What layout-nchw and layout-nhwc share.
namespace graft {

/// The ops that say where their channels are.
const std::vector<Kind>& layoutKinds();

/// Turns the node to a layout, between two transposes that keep everything around it as it was.
Outcome matchLayoutChange(const Graph& graph, NodeId id, bool channelsFirst);

} // namespace graft
