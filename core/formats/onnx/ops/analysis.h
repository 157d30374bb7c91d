#pragma once

#include "core/formats/onnx/ops/symbols.h"
#include "core/graph/graph.h"

#include <unordered_map>

namespace graft::onnx {

/// What is known of a tensor before the model runs. Sizes and numbers may be symbols.
struct Known {
    DType dtype = DType::Unknown;
    /// Empty if not even the rank is.
    std::optional<Ints> shape;
    /// The elements of a short list of integers or booleans, such as a shape.
    std::optional<Ints> numbers;

    TensorType type() const;
    /// Empty unless every element is a number.
    std::optional<Ints> constant() const;
};

/// Carries types, shapes and lists of sizes through a graph, node by node. Until then, a tensor is what it declares.
class Analysis {
public:
    /// The graph may be that of an edit.
    explicit Analysis(const Graph& graph) : m_graph(graph) {}
    /// Of a whole graph.
    static Analysis of(const Graph& graph);

    const Known& of(ValueId id);
    /// Empty for an op whose shapes Graft does not know. Throws `Error` if the inputs do not suit the op.
    std::optional<std::vector<Known>> resultsOf(const Node& node);
    /// Keeps those for the node's outputs, and returns whether there were any.
    bool infer(const Node& node);
    /// What the outputs declare fills the gaps. It stands for what a file says, so its sizes count only where they
    /// cannot vary.
    void inferOrTrustFile(const Node& node);

    const Graph& graph() const { return m_graph; }
    Symbols& symbols() { return m_symbols; }

private:
    const Graph& m_graph;
    std::optional<bool> m_hasStaticInputs;
    Symbols m_symbols;
    std::unordered_map<ValueId, Known> m_known;
};

} // namespace graft::onnx
