#pragma once

#include "core/graph/graph.h"

/// Attributes as people type them.
namespace graft {

struct EditableAttribute {
    std::string name;
    /// In the form that `parsedLike` reads.
    std::string text;
    /// Empty if it is a number or a list of them.
    std::vector<std::string> choices;
};

/// With the options that a custom op packs into bytes.
Attributes typedAttributesOf(const Dialect& dialect, const Node& node);
std::vector<EditableAttribute> editableAttributes(const Graph& graph, NodeId id);
/// Another value of the attribute's kind. Throws `Error` if the text is none.
Attributes::Value parsedLike(const Dialect& dialect, const NamedAttribute& old, const std::string& typed);

} // namespace graft
