#include "core/formats/tflite/file/stored_shapes.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/graph/edit.h"
#include "core/graph/error.h"

namespace graft::tflite {
namespace {

bool admits(const TensorType& type, const Shape& shape)
{
    return dynamicCount(shape) == 0 && std::ranges::equal(type.shape, shape, [](std::int64_t of, std::int64_t size) {
               return of < 0 || of == size;
           });
}

} // namespace

Value withStoredShape(Value value, const Shape& shape)
{
    value.nominalShape = shape;
    if (const auto* old = dynamic_cast<const TensorExtra*>(value.native.get())) {
        auto extra = std::make_shared<TensorExtra>(*old);
        extra->shape = shape;
        value.native = std::move(extra);
    }
    return value;
}

Graph withCurrentStoredShapes(const Graph& graph)
{
    if (std::ranges::none_of(graph.values(), [&](ValueId id) { return dynamicCount(graph.shape(id)) > 0; }))
        return graph;
    GraphShapes known(graph);
    for (const ValueId input : graph.inputs()) {
        if (graph.type(input).ranked)
            known.setShape(input, graph.value(input).concreteShape());
    }
    Edit edit(graph);
    for (const NodeId id : graph.order()) {
        try {
            known.infer(graph.node(id));
        } catch (const Error&) {
            // The inputs' own stored sizes are placeholders that the model cannot run on.
            return graph;
        }
        for (const ValueId output : graph.node(id).outputs) {
            // What the file says of an output that no step has changed is part of its interface.
            const bool isKept = !graph.has(output) || (graph.isPinned(output) && graph.value(output).native);
            const auto shape = isKept ? std::nullopt : known.of(output).shape;
            if (shape && admits(graph.type(output), *shape) && *shape != graph.value(output).concreteShape())
                edit.replace(output, withStoredShape(graph.value(output), *shape));
        }
    }
    return std::move(edit).assembled();
}

Model withCurrentStoredShapes(Model model)
{
    for (auto& graph : model.graphs) {
        if (graph->isEdited())
            graph = std::make_shared<const Graph>(withCurrentStoredShapes(*graph));
    }
    return model;
}

} // namespace graft::tflite
