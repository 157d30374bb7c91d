#include "core/rewrite/layout.h"

#include "core/graph/permutation.h"

#include <fmt/format.h>

namespace graft {
namespace {

Shape imageShape(const Graph& graph, ValueId id)
{
    return graph.type(id).ranked ? graph.shape(id) : Shape(4, dynamicSize);
}

/// Readers of one tensor share its transpose, as they would after merge-duplicates.
ValueId transposedInput(Edit& edit, ValueId input, const Ints& order, std::string_view suffix)
{
    const Graph& graph = edit.graph();
    for (const NodeId reader : graph.readers(input)) {
        const auto op = graph.node(reader).kind == Kind::Transpose ? graph.op(reader) : std::nullopt;
        if (op && op->params.axes == order)
            return graph.output(reader);
    }
    return edit.add({Kind::Transpose, {input}, {.axes = order}}, permuted(imageShape(graph, input), order), suffix);
}

void turn(Edit& edit, NodeId id, Op op, bool channelsFirst)
{
    const Ints& order = channelsFirst ? toChannelsFirst : toChannelsLast;
    const std::string suffix = channelsFirst ? "nchw" : "nhwc";
    op.operands.front() = transposedInput(edit, op.operands.front(), order, "to_" + suffix);
    op.params.channelsFirst = channelsFirst;
    if (op.kind == Kind::TransposeConv)
        op.params.sizes = permuted(op.params.sizes, order);
    std::vector<ValueId> outputs = edit.graph().node(id).outputs;
    const ValueId result = outputs.front();
    outputs.front() = edit.addLike(result, permuted(imageShape(edit.graph(), result), order), suffix);
    edit.modify(id, op, outputs);
    edit.redefine(result, {Kind::Transpose, {outputs.front()}, {.axes = inverse(order)}});
}

} // namespace

const std::vector<Kind>& layoutKinds()
{
    using enum Kind;
    static const std::vector<Kind> kinds{Conv, DepthwiseConv, TransposeConv, MaxPool, AveragePool, BiasAdd, BatchNorm};
    return kinds;
}

Outcome matchLayoutChange(const Graph& graph, NodeId id, bool channelsFirst)
{
    const auto op = graph.dialect().traits().hasChannelsFirst ? graph.guardedOp(id) : std::nullopt;
    if (!op || op->params.channelsFirst == channelsFirst)
        return NoMatch{};
    const TensorType& input = graph.type(op->operands.front());
    const bool mustBeImage = op->kind != Kind::BiasAdd && op->kind != Kind::BatchNorm;
    if (!input.ranked && !mustBeImage)
        return Declined{"the rank of its input is not known"};
    if (imageShape(graph, op->operands.front()).size() != 4 || imageShape(graph, graph.output(id)).size() != 4)
        return NoMatch{};
    if (op->kind == Kind::TransposeConv && op->params.sizes.empty())
        return Declined{"the shape of its result is computed"};
    return Match{{id}, fmt::format("{} to {}", graph.node(id).op, channelsFirst ? "NCHW" : "NHWC"), [=](Edit& edit) {
                     turn(edit, id, *op, channelsFirst);
                 }};
}

} // namespace graft
