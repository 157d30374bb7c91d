#pragma once

#include "core/graph/node.h"
#include "core/graph/value.h"

namespace graft::graphdef {

/// Gives the results of the nodes, which are in order, the types of their translations to TFLite. Where there is no
/// translation, the type that a result already has is filled in from the node's attributes and inputs.
void inferTypes(const std::vector<Node>& nodes, std::vector<Value>& values);

} // namespace graft::graphdef
