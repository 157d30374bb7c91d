#pragma once

#include "core/formats/tflite/ops/inference/inference.h"
#include "core/graph/graph.h"
#include "core/graph/shape_inference.h"

#include <unordered_map>

namespace graft::tflite {

/// Carries shapes through a graph, node by node. Until then, a tensor has the shape that it declares.
class GraphShapes {
public:
    /// The graph may be that of an edit.
    explicit GraphShapes(const Graph& graph) : m_graph(graph) {}

    const Inferred& of(ValueId id);
    void setShape(ValueId id, Shape shape) { m_known[id] = {std::move(shape)}; }
    /// False for an op whose shapes Graft does not know. Its results then keep their declared shapes if its inputs
    /// do, and are unknown otherwise. Throws `Error` if the inputs do not suit the op.
    bool infer(const Node& node);
    /// Whether a tensor has the shape that it declares.
    bool isAsDeclared(ValueId id);

private:
    const Graph& m_graph;
    std::unordered_map<ValueId, Inferred> m_known;
};

/// The graph may be that of an edit, and must outlive the result.
ShapeInference shapeInference(const Graph& graph);

} // namespace graft::tflite
