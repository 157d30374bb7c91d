#pragma once

#include "core/edits/interface.h"
#include "core/graph/tensor.h"
#include "core/graph/typed_attributes.h"

/// Changes that a user asks for by name. Each throws `Error` with the reason if it would leave the model invalid.
namespace graft::edits {

/// Makes tensors the inputs and the outputs of a graph, in order, and removes what is no longer needed. A list that is
/// empty stands for the present ones. Throws `Error`, naming the tensors, if the outputs need more than the inputs.
Rewrite cut(const Model& model, std::size_t graph, std::vector<ValueId> inputs, std::vector<ValueId> outputs);

/// The same with names, as the command line gives them.
Rewrite cutAtNames(const Model& model, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

struct Renaming {
    std::string from;
    std::string to;
};

/// Renames all at once, so two can swap. A name stands for a tensor, or else for a signature or one of its keys. Throws
/// `Error` for a name that nothing has, and for a new one that something has already.
/// `keysOnly` is for the names and keys of signatures, which may equal the name of a tensor.
Rewrite renamed(const Model& model, const std::vector<Renaming>& renamings, bool keysOnly = false);

struct NewShape {
    TensorRef input;
    Shape shape;
};

/// Gives inputs of one graph other shapes, all at once. Throws `Error` naming the op that cannot follow.
Rewrite withInputShapes(const Model& model, const std::vector<NewShape>& shapes);

/// From "2,440" or "1×?×8". Throws `Error`.
Shape parseShape(std::string_view text);

/// Moves axis 1 of an input or output to the end, and removes the transposes that this makes needless.
Rewrite channelsLast(const Model& model, const TensorRef& ioTensor);

struct Retyped {
    /// It has no pass if every type is as wanted already.
    Rewrite rewrite;
    /// The scale and zero point that the caller now needs for each.
    std::vector<std::string> notes;
};

/// Throws `Error` if nothing in the model says which range the tensor has.
Retyped changeInterfaceType(const Model& model, const TensorRef& ioTensor, DType dtype);
/// Every input or output that holds real numbers, in every graph that the caller runs.
Retyped changeInterfaceTypes(const Model& model, std::optional<DType> inputs, std::optional<DType> outputs);

/// Throws `Error` for a name that is not one of the four types, or "float".
DType interfaceTypeNamed(std::string_view name);

struct NodeRef {
    std::size_t graph = 0;
    NodeId node = noNode;
};

Rewrite withAttribute(const Model& model, const NodeRef& op, const std::string& name, const std::string& text);

/// The readers of each op get its first computed input instead of its result.
Rewrite bypassed(const Model& model, std::size_t graph, const std::vector<NodeId>& ops);

/// The numbers are stored in the type and with the scales that the constant has, and must fit those.
Rewrite withConstant(const Model& model, const TensorRef& constant, const Tensor& numbers);

/// Likewise for some real numbers, by their place in the flat list of all.
Rewrite withElements(const Model& model, const TensorRef& constant, const std::map<std::size_t, double>& numbers);

} // namespace graft::edits
