// CONV_2D(PAD(x, what SAME would add), VALID)             =>  CONV_2D(x, SAME)
// CONV_2D(TRANSPOSE(PAD(x, what SAME would add)), VALID)  =>  CONV_2D(TRANSPOSE(x), SAME)

#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/plan.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

/// `shape`, `before` and `after` have the channels last.
std::string findPaddingObstacle(const Params& window, const Shape& shape, const Ints& before, const Ints& after)
{
    if (before[0] != 0 || after[0] != 0 || before[3] != 0 || after[3] != 0)
        return "it also pads the batch or the channels";
    for (const std::size_t axis : {0, 1}) {
        const auto same =
            samePadding(shape[axis + 1], window.kernel[axis], window.strides[axis], window.dilations[axis]);
        if (!same)
            return "what SAME adds depends on a dynamic size";
        if (*same != std::pair(before[axis + 1], after[axis + 1]))
            return fmt::format("it adds {} and {} to the {}, where SAME adds {} and {}", before[axis + 1],
                               after[axis + 1], axis == 0 ? "height" : "width", same->first, same->second);
    }
    return {};
}

/// `transpose` is the one between the two, or `noNode`.
void fold(Edit& edit, NodeId id, Op conv, NodeId transpose, ValueId input, const Shape& shape)
{
    if (auto op = edit.graph().op(transpose)) {
        op->operands = {input};
        input = edit.addLike(edit.graph().output(transpose), shape, "unpadded");
        edit.modify(transpose, *op, {input});
    }
    conv.operands.front() = input;
    conv.params.samePadding = true;
    edit.modify(id, conv);
}

/// For a convolution that has the channels first, and takes any amounts.
Outcome addToOwnPadding(const Graph& graph, NodeId id, Op conv)
{
    const NodeId padding = graph.producer(conv.operands.front());
    const auto pad = graph.producerOp(conv.operands.front(), Kind::Pad);
    Params& window = conv.params;
    if (!pad || pad->params.begin.size() != window.begin.size() + 2)
        return NoMatch{};
    if (!pad->params.padsWithZero)
        return Declined{"the border is not zero"};
    for (const auto amounts : {&Params::begin, &Params::end}) {
        const Ints& added = pad->params.*amounts;
        if (added[0] != 0 || added[1] != 0)
            return Declined{"it also pads the batch or the channels"};
        std::transform(added.begin() + 2, added.end(), (window.*amounts).begin(), (window.*amounts).begin(),
                       std::plus());
    }
    conv.operands.front() = pad->operands.front();
    return Match{{padding, id}, graph.node(padding).op + " into " + graph.node(id).op, [=](Edit& edit) {
                     edit.modify(id, conv);
                 }};
}

Outcome matchFoldPad(const Graph& graph, NodeId id)
{
    const auto conv = graph.fusedOp(id);
    if (conv && !conv->params.samePadding && graph.dialect().traits().padsExplicitly)
        return addToOwnPadding(graph, id, *conv);
    if (!conv || conv->params.samePadding || !conv->params.begin.empty())
        return NoMatch{};
    ValueId padded = conv->operands.front();
    const auto between = graph.soleReader(padded) == id ? permutationOf(graph, graph.producer(padded)) : std::nullopt;
    const NodeId transpose = between ? graph.producer(padded) : noNode;
    padded = between ? graph.node(transpose).inputs.front() : padded;
    const auto pad = graph.producerOp(padded, Kind::Pad);
    Ints order = between.value_or(identityPermutation(4));
    if (!pad || pad->params.begin.size() != 4 || order.size() != 4)
        return NoMatch{};

    const ValueId input = pad->operands.front();
    const Shape shape = permuted(graph.shape(input), order);
    if (conv->params.channelsFirst)
        order = permuted(order, toChannelsLast);
    if (!pad->params.padsWithZero)
        return Declined{"the border is not zero"};
    if (!sameEncoding(graph.value(input), graph.value(padded)))
        return Declined{"the scale or zero point changes on the way"};
    if (std::string obstacle =
            findPaddingObstacle(conv->params, permuted(graph.shape(input), order), permuted(pad->params.begin, order),
                                permuted(pad->params.end, order));
        !obstacle.empty())
        return Declined{std::move(obstacle)};
    std::vector nodes{graph.producer(padded), transpose, id};
    std::erase(nodes, noNode);
    return Match{nodes, graph.node(nodes.front()).op + " into " + graph.node(id).op,
                 [=](Edit& edit) { fold(edit, id, *conv, transpose, input, shape); }};
}

} // namespace

Rule foldPad()
{
    return {.name = "fold-pad",
            .title = "Move padding into a layer",
            .family = RuleFamily::Layers,
            .description = "A PAD becomes the SAME padding of the convolution after it, if the amounts are SAME's own.",
            .roots = {Kind::Conv, Kind::DepthwiseConv},
            .match = matchFoldPad};
}

} // namespace graft::rules
