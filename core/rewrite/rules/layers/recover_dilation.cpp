// BATCH_TO_SPACE_ND(CONV_2D(SPACE_TO_BATCH_ND(x, block)), block)  =>  CONV_2D(x, dilation = block)

#include "core/graph/lists.h"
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

/// An element of a tensor of sizes, or nothing, plus a constant.
struct Amount {
    ValueId tensor = noValue;
    std::size_t index = 0;
    std::int64_t offset = 0;
};

/// For a dynamic size, Keras computes what fills the last block, and adds it to both the padding and the crop.
Amount amountAt(const Graph& graph, ValueId id, std::size_t index, int depth = 0)
{
    constexpr int deepest = 8;
    if (const auto numbers = intsOf(graph, id); numbers && index < numbers->size())
        return {.offset = (*numbers)[index]};
    const auto op = depth < deepest && graph.producer(id) != noNode ? graph.op(graph.producer(id)) : std::nullopt;
    const auto countOf = [&](ValueId tensor) {
        return static_cast<std::size_t>(elementCount(graph.shape(tensor)).value_or(0));
    };
    if (!op || index >= countOf(id))
        return {id, index};
    const Params& params = op->params;
    const ValueId first = op->operands.front();
    if (op->kind == Kind::Pack && params.axes.front() == 0 && countOf(first) * op->operands.size() == countOf(id))
        return amountAt(graph, op->operands[index / countOf(first)], index % countOf(first), depth + 1);
    if (op->kind == Kind::StridedSlice && params.strides == Ints{1} && params.beginMask == 0 && params.begin[0] >= 0)
        return amountAt(graph, first, static_cast<std::size_t>(params.begin[0]) + index, depth + 1);
    const ValueId second = op->operands.back();
    if (op->kind != Kind::Add || countOf(first) != countOf(id) || countOf(second) != countOf(id) ||
        (!intsOf(graph, first) && !intsOf(graph, second)))
        return {id, index};
    const Amount one = amountAt(graph, first, index, depth + 1);
    const Amount other = amountAt(graph, second, index, depth + 1);
    Amount sum = one.tensor == noValue ? other : one;
    sum.offset = one.offset + other.offset;
    return sum;
}

/// Empty unless the padding is a constant more than the crop.
std::optional<Border> borderOf(const Graph& graph, ValueId padding, ValueId crop, const Ints& kernel, const Ints& block)
{
    Border border;
    for (std::size_t index = 0; index < 4; ++index) {
        const Amount added = amountAt(graph, padding, index);
        const Amount removed = amountAt(graph, crop, index);
        if (added.tensor != removed.tensor || added.index != removed.index)
            return std::nullopt;
        (index % 2 == 0 ? border.before : border.after)[1 + index / 2] = added.offset - removed.offset;
    }
    for (const std::size_t axis : {0, 1})
        border.isSame = border.isSame && samePadding(dynamicSize, kernel[axis], 1, block[axis]) ==
                                             std::pair(border.before[axis + 1], border.after[axis + 1]);
    return border;
}

/// Empty unless the node moves blocks of an image between its space and its batch.
std::optional<Ints> blockOf(const Graph& graph, NodeId id, Kind kind)
{
    const Node* node = graph.sharedNode(id).get();
    if (!node || node->kind != kind || graph.isGuarded(id) || node->inputs.size() != 3 || node->outputs.size() != 1 ||
        contains(node->inputs, noValue) || graph.type(node->inputs[0]).rank() != 4 ||
        elementCount(graph.shape(node->inputs[2])) != 4)
        return std::nullopt;
    const auto block = intsOf(graph, node->inputs[1]);
    return block && block->size() == 2 ? block : std::nullopt;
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
    const auto block = blockOf(graph, id, Kind::BatchToSpace);
    const ValueId convolved = block ? graph.node(id).inputs.front() : noValue;
    const NodeId convId = graph.producer(convolved);
    const bool isConv = graph.isProducedBy(convolved, Kind::Conv) || graph.isProducedBy(convolved, Kind::DepthwiseConv);
    auto conv = isConv ? graph.fusedOp(convId) : std::nullopt;
    const ValueId blocks = conv ? conv->operands.front() : noValue;
    const NodeId spread = graph.producer(blocks);
    const auto firstBlock = blockOf(graph, spread, Kind::SpaceToBatch);
    if (!firstBlock || !isPlainWindow(conv->params))
        return NoMatch{};

    const ValueId input = graph.node(spread).inputs.front();
    const ValueId result = graph.output(id);
    const Ints ones{1, 1};
    if (firstBlock != block || std::ranges::min(*block) < 1)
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
    const std::array amounts{graph.node(spread).inputs[2], graph.node(id).inputs[2]};
    const auto found = borderOf(graph, amounts[0], amounts[1], conv->params.kernel, *block);
    std::vector nodes{spread, convId};
    for (const ValueId computed : amounts) {
        const auto computation = shapeComputation(graph, computed);
        if (!found || !computation)
            return NoMatch{};
        append(nodes, *computation);
    }
    sortUnique(nodes);
    nodes.push_back(id);
    const Border& border = *found;
    if (std::min(std::ranges::min(border.before), std::ranges::min(border.after)) < 0)
        return Declined{"it crops more than it pads"};

    conv->operands.front() = input;
    conv->params.dilations = *block;
    return Match{nodes, graph.node(convId).op + " dilated " + shapeText(*block),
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
