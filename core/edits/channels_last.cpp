#include "core/edits/edits.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/catalog.h"

namespace graft::edits {
namespace {

/// A layer that takes this tensor as channels-last, with only ops between them that leave the axes alone; or `noNode`.
NodeId layerWithChannelsLast(const Graph& graph, ValueId ioTensor)
{
    constexpr std::array layers{Kind::Conv, Kind::DepthwiseConv, Kind::TransposeConv, Kind::MaxPool, Kind::AveragePool};
    constexpr std::array neutral{Kind::Elementwise, Kind::Identity, Kind::Cast,      Kind::Add,       Kind::Sub,
                                 Kind::Mul,         Kind::Div,      Kind::Relu,      Kind::Relu6,     Kind::Pad,
                                 Kind::BiasAdd,     Kind::Quantize, Kind::FakeQuant, Kind::Dequantize};
    const bool goesDown = contains(graph.inputs(), ioTensor);
    std::unordered_set<NodeId> seen{noNode};
    for (std::vector pending{ioTensor}; !pending.empty();) {
        const ValueId id = pending.back();
        pending.pop_back();
        for (const NodeId next : goesDown ? graph.readers(id) : std::vector{graph.producer(id)}) {
            if (!seen.insert(next).second)
                continue;
            const Node& node = graph.node(next);
            if (const auto layer = contains(layers, node.kind) ? graph.guardedOp(next) : std::nullopt;
                layer && !layer->params.channelsFirst)
                return next;
            if (contains(neutral, node.kind))
                append(pending, goesDown ? node.outputs : node.inputs);
        }
    }
    return noNode;
}

} // namespace

Rewrite channelsLast(const Model& model, const TensorRef& ioTensor)
{
    requireOwnInterface(model, ioTensor.graph);
    Edit edit(model.graph(ioTensor.graph));
    const Graph& graph = edit.graph();
    Value value = graph.value(ioTensor.value);
    value.type = value.declaredType();
    if (value.type.rank() < 3 ||
        !graph.dialect().hasKernel(Kind::Transpose,
                                   value.type.dtype == DType::Float16 ? DType::Float32 : value.type.dtype))
        fail("'{}' is {}, which has no channels to move", labelOf(graph, ioTensor.value), typeText(value.type));
    if (const NodeId layer = layerWithChannelsLast(graph, ioTensor.value); layer != noNode)
        fail("'{}' is {}, which has its channels last already, as {} '{}' shows", labelOf(graph, ioTensor.value),
             shapeText(value.type.shape), graph.node(layer).op, labelOf(graph, layer));
    Ints order = identityPermutation(value.type.rank());
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());

    const ValueId inner = splitOffIoTensor(edit, ioTensor.value, "channels_first");
    Value moved = reshapedValue(value, permuted(value.type.shape, order));
    moved.nominalShape = permuted(value.concreteShape(), order);
    moved.quantization = permuted(value.quantization, order);
    edit.replace(ioTensor.value, std::move(moved));
    const NodeId added = contains(graph.inputs(), ioTensor.value)
                             ? edit.redefine(inner, {Kind::Transpose, {ioTensor.value}, {.axes = inverse(order)}})
                             : edit.redefine(ioTensor.value, {Kind::Transpose, {inner}, {.axes = order}});
    Model adapter = adapterOf(model, ioTensor.graph, edit);
    Model after = model.withGraph(ioTensor.graph, std::move(edit).commit());
    for (const FoundMatch& found : findMatches(after, {&ruleNamed("sink-transposes")}).matches) {
        if (found.site.graph == ioTensor.graph && contains(found.match.nodes, added) && !found.feedsRounding) {
            after = applyMatch(after, found).result;
            break;
        }
    }
    return replacing("channels-last", Fidelity::Interface,
                     {model, std::move(after), ioTensor.graph, {std::move(adapter)}});
}

} // namespace graft::edits
