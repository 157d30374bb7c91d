#pragma once

#include "core/graph/edit.h"

/// The two directions of the dialect, and typed ops.
namespace graft::onnx {

std::optional<Op> lift(const Graph& graph, NodeId id);
Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs);

std::vector<OpForm> opForms(int opset);
ValueId addTypedOp(Edit& edit, const NewOp& op);
/// Adds one of ONNX's own ops, and infers the type of its result. Throws `Error` if the inputs do not suit it.
ValueId addOp(Edit& edit, std::string_view op, std::vector<ValueId> inputs, Attributes attributes,
              const std::string& name);

} // namespace graft::onnx
