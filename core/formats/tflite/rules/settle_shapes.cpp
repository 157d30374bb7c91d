// A tensor that the file calls dynamic, but whose shape follows from those of the inputs, becomes static. Where the
// inputs are dynamic, it stores the shape that follows from those that they store.

#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include <map>

namespace graft::rules {
namespace {

/// The dynamic tensors whose shapes follow from those of the inputs, as they are declared or as they are stored.
std::map<ValueId, Shape> impliedShapes(const Graph& graph, bool asStored)
{
    tflite::GraphShapes known(graph);
    for (const ValueId input : asStored ? graph.inputs() : std::vector<ValueId>())
        known.setShape(input, graph.value(input).concreteShape());
    std::map<ValueId, Shape> shapes;
    for (const NodeId id : graph.order()) {
        known.infer(graph.node(id));
        for (const ValueId output : graph.node(id).outputs) {
            const auto& shape = known.of(output).shape;
            if (graph.has(output) && shape && dynamicCount(*shape) == 0 && dynamicCount(graph.shape(output)) > 0 &&
                shape->size() == graph.type(output).rank())
                shapes[output] = *shape;
        }
    }
    return shapes;
}

std::map<NodeId, Outcome> matchSettleShapes(const Model& model, std::size_t index, const RuleSettings& settings)
{
    const Graph& graph = model.graph(index);
    // The caller of a subgraph may resize its inputs.
    if (settings.target == "cpu" || isCalled(model, index))
        return {};
    std::map<ValueId, Value> settled;
    try {
        for (const auto& [id, shape] : impliedShapes(graph, true)) {
            if (shape != graph.value(id).concreteShape())
                settled[id] = tflite::withStoredShape(graph.value(id), shape);
        }
        for (const auto& [id, shape] : impliedShapes(graph, false)) {
            const Value& old = graph.value(id);
            if (!graph.isPinned(id) || old.shapeIsGuess)
                settled[id] = {.name = old.name, .type = {old.type.dtype, shape}, .quantization = old.quantization};
        }
    } catch (const Error&) {
        return {};
    }
    std::vector<NodeId> nodes;
    nodes.reserve(settled.size());
    for (const auto& [id, value] : settled)
        nodes.push_back(graph.producer(id));
    sortUnique(nodes);
    if (nodes.empty())
        return {};
    return {{nodes.front(),
             Match{nodes, "the shapes of " + countText(std::ssize(settled), "tensor"), [settled](Edit& edit) {
                       for (const auto& [id, value] : settled)
                           edit.replace(id, value);
                   }}}};
}

} // namespace

Rule settleShapes()
{
    return lowering("settle-shapes", "Settle the shapes",
                    "Tensors get the shapes that follow from those of the inputs, where the file leaves them open or "
                    "has them wrong.",
                    matchSettleShapes);
}

} // namespace graft::rules
