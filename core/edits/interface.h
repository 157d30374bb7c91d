#pragma once

#include "core/rewrite/driver.h"

/// What the edits of inputs and outputs share.
namespace graft::edits {

/// A tensor of one graph of a model.
struct TensorRef {
    std::size_t graph = 0;
    ValueId value = noValue;
};

/// Looks among the graphs that an application can run first. Throws `Error` unless one tensor has the name, or the key
/// in a signature. "decode:logits" is that name or key in the signature "decode", "#12" is tensor 12, and "#1.12" is
/// that of subgraph 1.
TensorRef tensorNamed(const Model& model, std::string_view name);
/// Likewise, but empty if no tensor has it. Keys of signatures do not count.
std::optional<TensorRef> findTensor(const Model& model, std::string_view name);
/// The name that `tensorNamed` takes for a tensor.
std::string referenceTo(const Model& model, const TensorRef& tensor);

/// The value with another shape, free of what its file recorded of the old one.
Value reshapedValue(Value value, Shape shape);

/// Throws `Error` unless the graph is sound, and no op depends on its inputs and outputs.
void requireOwnInterface(const Model& model, std::size_t graph);

/// The model with a graph that gives other outputs, and does only what those need. The edit may add to the graph.
Model adapterOf(const Model& model, std::size_t graph, Edit edit, const std::vector<ValueId>& outputs);

/// For an edit that only put conversions at the inputs and outputs: it gives its inputs too.
Model adapterOf(const Model& model, std::size_t graph, const Edit& wrapped);

/// Moves the readers and the producer of an input or output to a new tensor like it, which it returns. The old one
/// keeps its id, its name and its place in the signatures, and the caller joins the two.
ValueId splitOffIoTensor(Edit& edit, ValueId ioTensor, std::string_view suffix);

/// Gives a signature keys for these inputs and outputs. Call it before the edit gets them.
void moveSignature(Edit& edit, Signature& signature, const std::vector<ValueId>& inputs,
                   const std::vector<ValueId>& outputs);

/// The nodes that the outputs need, if the tensors in `given` are there already.
std::unordered_set<NodeId> nodesNeededFor(const Graph& graph, const std::vector<ValueId>& outputs,
                                          const std::vector<ValueId>& given);

} // namespace graft::edits
