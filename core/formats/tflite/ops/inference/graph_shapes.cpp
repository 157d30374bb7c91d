#include "core/formats/tflite/ops/inference/graph_shapes.h"

namespace graft::tflite {

const Inferred& GraphShapes::of(ValueId id)
{
    const auto [entry, isNew] = m_known.try_emplace(id);
    if (isNew && m_graph.has(id))
        entry->second = inferredOf(m_graph.value(id));
    return entry->second;
}

bool GraphShapes::isAsDeclared(ValueId id)
{
    return !m_graph.has(id) || of(id).shape.value_or(Shape{}) == m_graph.shape(id);
}

bool GraphShapes::infer(const Node& node)
{
    std::vector<Inferred> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), [&](ValueId id) { return of(id); });
    auto results = tflite::infer(node, inputs);
    const bool isKnown = results.has_value();
    if (!isKnown && std::ranges::all_of(node.inputs, [&](ValueId id) { return isAsDeclared(id); }))
        return false;
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        if (!m_graph.has(node.outputs[slot]))
            continue;
        Inferred& result = m_known[node.outputs[slot]] = isKnown ? std::move((*results)[slot]) : Inferred{};
        if (const DType dtype = m_graph.type(node.outputs[slot]).dtype; dtype != DType::Int32 && dtype != DType::Int64)
            result.numbers.reset();
    }
    return isKnown;
}

ShapeInference shapeInference(const Graph& graph)
{
    return [&graph, known = std::make_shared<GraphShapes>(graph)](const Node& node) -> ShapeInference::result_type {
        const bool isKnown = known->infer(node);
        std::vector<std::optional<Shape>> shapes;
        for (const ValueId output : node.outputs) {
            shapes.push_back(known->of(output).shape);
            // Later ops go by what the file declares, where that says more.
            if (!shapes.back() && graph.has(output) && graph.type(output).ranked)
                known->setShape(output, isKnown ? Shape(graph.type(output).rank(), dynamicSize) : graph.shape(output));
        }
        return isKnown ? std::optional(shapes) : std::nullopt;
    };
}

} // namespace graft::tflite
