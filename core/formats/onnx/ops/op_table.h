#pragma once

#include "core/graph/graph.h"

namespace graft::onnx {

/// What Graft knows of one of ONNX's own ops.
struct OpInfo {
    /// Ops that differ in name alone, separated by spaces.
    std::string_view names;
    Kind kind = Kind::Opaque;
    Family family = Family::Custom;
    /// The names of its inputs, separated by spaces.
    std::string_view inputs;
};

/// An op that is not listed, or of another domain, is opaque.
const OpInfo& opInfo(const Node& node);
/// As the table spells it; empty if there is none.
std::string_view opNamed(std::string_view typed);
/// That of the table, unless this node has a form that the kind does not stand for.
Kind kindOf(const Node& node, int opset);
/// The op that a rule gets when it asks for a new one of this kind.
std::string_view opNameOf(Kind kind, int opset);

Value int64Constant(std::string name, Shape shape, const Ints& numbers);
/// For a type of whole bytes.
Buffer storedAs(DType dtype, const Ints& numbers);
/// The numbers of an int32 or int64 constant, in their whole range.
std::optional<Ints> integersOf(const Value& value);

inline ValueId inputAt(const Node& node, std::size_t slot)
{
    return slot < node.inputs.size() ? node.inputs[slot] : noValue;
}

} // namespace graft::onnx
