#pragma once

#include <cstdint>

/// The numbers of the fields that Graft uses, from onnx.proto. All others are passed on as they are.
namespace graft::onnx {

// clang-format off
struct ModelField { enum : std::uint8_t { IrVersion = 1, Producer = 2, ProducerVersion = 3, Doc = 6, Graph = 7, Opset = 8, Property = 14, Training = 20, Function = 25 }; };
struct GraphField { enum : std::uint8_t { Node = 1, Name = 2, Initializer = 5, Input = 11, Output = 12, ValueInfo = 13, Sparse = 15 }; };
struct NodeField { enum : std::uint8_t { Input = 1, Output = 2, Name = 3, Op = 4, Attribute = 5, Domain = 7, Overload = 8 }; };
struct AttributeField { enum : std::uint8_t { Name = 1, Float = 2, Int = 3, Text = 4, Tensor = 5, Graph = 6, Floats = 7, Ints = 8, Texts = 9, Tensors = 10, Graphs = 11, Type = 20, Sparse = 22, Sparses = 23 }; };
struct AttributeType { enum : std::uint8_t { Float = 1, Int = 2, Text = 3, Tensor = 4, Graph = 5, Floats = 6, Ints = 7 }; };
struct TensorField { enum : std::uint8_t { Dims = 1, Type = 2, Segment = 3, Floats = 4, Int32s = 5, Texts = 6, Int64s = 7, Name = 8, Raw = 9, Doubles = 10, UInt64s = 11, External = 13, Location = 14 }; };
struct SparseField { enum : std::uint8_t { Values = 1, Indices = 2, Dims = 3 }; };
struct InfoField { enum : std::uint8_t { Name = 1, Type = 2 }; };
/// Of a TypeProto, its tensor, the shape of that, and a dimension.
struct TypeField { enum : std::uint8_t { Tensor = 1, Element = 1, Shape = 2, Dim = 1, Size = 1, Symbol = 2 }; };
/// Of a pair of texts, and of an operator set with its version.
struct PairField { enum : std::uint8_t { Key = 1, Value = 2 }; };
struct FunctionField { enum : std::uint8_t { Node = 7, Attribute = 11 }; };
struct TrainingField { enum : std::uint8_t { Initialization = 1, Algorithm = 2 }; };
// clang-format on

enum class MessageType : std::uint8_t { Other, Model, Graph, Node, Attribute, Tensor, Sparse, Function, Training };

} // namespace graft::onnx
