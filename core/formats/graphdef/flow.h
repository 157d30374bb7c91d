#pragma once

#include "core/graph/node.h"
#include "core/graph/value.h"

/// Loops and conditions, which a GraphDef spells out in Enter, Switch, Merge, NextIteration and Exit nodes.
namespace graft::graphdef {

/// "Switch" for both Switch and RefSwitch, and likewise the others.
std::string_view withoutRef(std::string_view op);

/// By value id, whether it is computed only on one branch or in one turn of a loop. The nodes are in order.
std::vector<bool> conditionalValues(const std::vector<Node>& nodes, const std::vector<Value>& values);

} // namespace graft::graphdef
