// BATCH_TO_SPACE_ND(CONV_2D(SPACE_TO_BATCH_ND(x, block)), block)  =>  CONV_2D(x, dilation = block)

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

/// The padding that the dilated convolution needs, on all four axes.
struct Border {
    Ints before{0, 0, 0, 0};
    Ints after{0, 0, 0, 0};
    bool isSame = true;

    bool isNone() const { return before == Border{}.before && after == before; }
};

Border borderOf(const Params& spread, const Params& conv, const Params& gathered)
{
    Border border;
    for (const std::size_t axis : {0, 1}) {
        border.before[axis + 1] = spread.begin[axis] - gathered.begin[axis];
        border.after[axis + 1] = spread.end[axis] - gathered.end[axis];
        border.isSame = border.isSame && samePadding(dynamicSize, conv.kernel[axis], 1, spread.sizes[axis]) ==
                                             std::pair(border.before[axis + 1], border.after[axis + 1]);
    }
    return border;
}

void dilate(Edit& edit, NodeId id, Op conv, const Border& border, ValueId result)
{
    conv.params.samePadding = border.isSame;
    if (!border.isSame && !border.isNone()) {
        Shape shape = edit.graph().shape(conv.operands.front());
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] += shape[axis] < 0 ? 0 : border.before[axis] + border.after[axis];
        conv.operands.front() = edit.add(
            {Kind::Pad, {conv.operands.front()}, {.begin = border.before, .end = border.after}}, shape, "padded");
    }
    edit.modify(id, conv, {result});
}

Outcome matchRecoverDilation(const Graph& graph, NodeId id)
{
    const auto gathered = graph.op(id);
    const ValueId convolved = gathered ? gathered->operands.front() : noValue;
    const NodeId convId = graph.producer(convolved);
    const bool isConv = graph.isProducedBy(convolved, Kind::Conv) || graph.isProducedBy(convolved, Kind::DepthwiseConv);
    auto conv = isConv ? graph.fusedOp(convId) : std::nullopt;
    const ValueId blocks = conv ? conv->operands.front() : noValue;
    const auto spread = graph.producerOp(blocks, Kind::SpaceToBatch);
    if (!spread || !isPlainWindow(conv->params) || graph.type(spread->operands.front()).rank() != 4)
        return NoMatch{};

    const ValueId input = spread->operands.front();
    const ValueId result = graph.output(id);
    const Ints ones{1, 1};
    if (spread->params.sizes != gathered->params.sizes || std::ranges::min(spread->params.sizes) < 1)
        return Declined{"the two ops have different blocks"};
    if (conv->params.strides != ones || conv->params.dilations != ones ||
        (conv->params.samePadding && conv->params.kernel != ones))
        return Declined{"the convolution has a stride, a dilation or padding of its own"};
    if (graph.soleReader(convolved) != id)
        return Declined{"something else uses the result of the convolution"};
    if (!sameEncoding(graph.value(input), graph.value(blocks)) ||
        !sameEncoding(graph.value(convolved), graph.value(result)))
        return Declined{"the scale or zero point changes on the way"};
    if (isHybrid(graph, convId))
        return Declined{"the convolution quantizes each block with a scale of its own"};
    const Border border = borderOf(spread->params, conv->params, gathered->params);
    if (std::min(std::ranges::min(border.before), std::ranges::min(border.after)) < 0)
        return Declined{"it crops more than it pads"};

    conv->operands.front() = input;
    conv->params.dilations = spread->params.sizes;
    return Match{{graph.producer(blocks), convId, id},
                 graph.node(convId).op + " dilated " + shapeText(spread->params.sizes),
                 [=, op = *conv](Edit& edit) { dilate(edit, convId, op, border, result); }};
}

} // namespace

Rule recoverDilation()
{
    return {.name = "recover-dilation",
            .title = "Recover a dilated convolution",
            .family = RuleFamily::Layers,
            .description = "A convolution between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND becomes a dilated one.",
            .roots = {Kind::BatchToSpace},
            .match = matchRecoverDilation};
}

} // namespace graft::rules
