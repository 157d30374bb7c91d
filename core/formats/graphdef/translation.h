#pragma once

#include "core/graph/dialect.h"

/// The two directions of the dialect, and the facts that they share.
namespace graft::graphdef {

/// The input slots that hold the operands of a node, given how many an op with any number of them has.
std::vector<std::size_t> operandSlots(const Node& node, std::size_t variadicCount);
/// The input that holds the axis of a Concat, a Split or a Gather.
std::size_t axisSlot(const Node& node);

std::optional<Op> lift(const Graph& graph, NodeId id);
Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs);

} // namespace graft::graphdef
