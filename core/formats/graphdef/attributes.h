#pragma once

#include "core/formats/graphdef/extras.h"

/// Moves a node's attributes between the file and `Attributes`.
namespace graft::graphdef {

/// Unknown for a type that Graft has no name for, such as the quantized ones.
DType dtypeOf(std::int64_t dataType);
Enumerator dataTypeOf(DType dtype);
/// The type that an attribute names.
DType dtypeIn(const Attributes& attributes, std::string_view name);

/// By name. Those that are not numbers, types or text are described in text.
Attributes attributesOf(const proto::NodeDef& node);
/// Changes only the attributes that differ from what the node has.
void writeAttributes(proto::NodeDef& node, const Attributes& attributes);

} // namespace graft::graphdef
