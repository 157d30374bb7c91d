#pragma once

#include "core/edits/interface.h"
#include "core/graph/tensor.h"

/// Edits of one op or one constant. Each throws `Error` with the reason if it would leave the graph invalid.
namespace graft::edits {

struct NodeRef {
    std::size_t graph = 0;
    NodeId node = noNode;
};

struct EditableAttribute {
    std::string name;
    /// In the form that `withAttribute` reads.
    std::string text;
    /// Empty if it is a number or a list of them.
    std::vector<std::string> choices;
};

std::vector<EditableAttribute> editableAttributes(const Graph& graph, NodeId id);
Rewrite withAttribute(const Model& model, const NodeRef& op, const std::string& name, const std::string& text);

/// Its readers get its first computed input instead of its result.
Rewrite bypassed(const Model& model, const NodeRef& op);

/// The numbers are stored in the type and with the scales that the constant has, and must fit those.
Rewrite withConstant(const Model& model, const TensorRef& constant, const Tensor& numbers);

} // namespace graft::edits
