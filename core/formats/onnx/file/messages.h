#pragma once

#include "core/formats/onnx/file/data_types.h"
#include "core/formats/onnx/file/extras.h"

/// Tensors, types and attributes, to and from their messages.
namespace graft::onnx {

/// Its storage is `Encoded` unless it is an array of plain numbers. Throws `Error` if its size is wrong.
Value readTensor(const Buffer& tensor, const WeightFiles& files);
Value readSparseTensor(const Buffer& sparse, const WeightFiles& files);
/// A TensorProto, or a SparseTensorProto if it was one.
MessageWriter writeTensor(const Value& value, const std::string& name, WeightWriter& weights);

struct Declared {
    TensorType type{DType::Unknown, {}, false};
    std::vector<std::string> sizeNames;
};

Declared readValueInfo(const Buffer& info);
MessageWriter writeValueInfo(const Value& value, const std::string& name);

/// What is not a number, a text or a list of numbers stays the `Buffer` of its whole message.
NamedAttribute readAttribute(const Buffer& attribute);
MessageWriter writeAttribute(const NamedAttribute& attribute, WeightWriter& weights);
/// Empty unless the node has an attribute of this name that holds a tensor.
std::optional<Value> tensorIn(const Node& node, std::string_view name);
std::vector<std::string> textsIn(const Node& node, std::string_view name);

} // namespace graft::onnx
