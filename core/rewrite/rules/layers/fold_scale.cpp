// MUL(CONV_2D(x, w, b), s)  =>  CONV_2D(x, w·s, b·s), and likewise DIV
// ADD(CONV_2D(x, w, b), t)  =>  CONV_2D(x, w, b + t), and likewise SUB and BiasAdd
// FusedBatchNorm is both. In a frozen graph, b is a BiasAdd after the layer.

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

#include <cmath>

namespace graft::rules {
namespace {

/// Weights that others use too are copied, up to this size.
constexpr std::int64_t largestCopy = 16384;

/// y = scale × x + shift, for each channel.
struct Affine {
    std::vector<double> scales;
    std::vector<double> shifts;

    bool scalesWeights() const { return std::ranges::count(scales, 1.0) != std::ssize(scales); }
    bool shiftsBias() const { return std::ranges::count(shifts, 0.0) != std::ssize(shifts); }
};

/// A layer with its bias, wherever the format keeps that.
struct BiasedLayer {
    NodeId node = noNode;
    Op op;
    NodeId biasAdd = noNode;
    std::size_t channelAxis = 0;
    std::size_t channels = 0;
};

std::optional<BiasedLayer> layerMaking(const Graph& graph, ValueId id)
{
    const auto bias = graph.producerOp(id, Kind::BiasAdd);
    const NodeId node = graph.producer(bias ? bias->operands[0] : id);
    auto op = node != noNode && contains(layerKinds, graph.node(node).kind) ? graph.fusedOp(node) : std::nullopt;
    const Shape& shape = graph.shape(id);
    if (!op || graph.type(id).dtype != DType::Float32 || shape.size() < (op->params.channelsFirst ? 2 : 1) ||
        (bias && bias->params.channelsFirst != op->params.channelsFirst))
        return std::nullopt;
    const std::size_t channelAxis = op->params.channelsFirst ? 1 : shape.size() - 1;
    const Shape& filter = graph.shape(op->operands[1]);
    const std::size_t axis = op->params.weightAxis;
    if (axis >= filter.size() || filter[axis] <= 0 || shape[channelAxis] <= 0)
        return std::nullopt;
    // A depthwise filter may keep its multiplier on an axis of its own, after the input channels.
    const bool isSplit =
        op->kind == Kind::DepthwiseConv && elementCount({filter[axis - 1], filter[axis]}) == shape[channelAxis];
    if (filter[axis] != shape[channelAxis] && !isSplit)
        return std::nullopt;
    if (bias)
        op->operands[2] = bias->operands[1];
    return BiasedLayer{node, std::move(*op), bias ? graph.producer(id) : noNode, channelAxis,
                       static_cast<std::size_t>(shape[channelAxis])};
}

/// The constants are the op's operands but for the tensor, with one number or one a channel.
Affine affineOf(const Op& op, const std::vector<Constant>& constants, bool constantIsFirst, std::size_t channels)
{
    const Kind kind = op.kind;
    Affine affine{std::vector(channels, kind == Kind::Sub && constantIsFirst ? -1.0 : 1.0), std::vector(channels, 0.0)};
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const auto number = [&](std::size_t index) {
            return constants.at(index).real(channel % constants[index].size());
        };
        if (kind == Kind::BatchNorm) {
            affine.scales[channel] = number(0) / std::sqrt(number(3) + op.params.epsilon.value());
            affine.shifts[channel] = number(1) - number(2) * affine.scales[channel];
        } else if (kind == Kind::Mul || kind == Kind::Div) {
            affine.scales[channel] = kind == Kind::Mul ? number(0) : 1 / number(0);
        } else {
            affine.shifts[channel] = kind == Kind::Sub && !constantIsFirst ? -number(0) : number(0);
        }
    }
    return affine;
}

ValueId scaledWeights(Edit& edit, const Op& layer, const Affine& affine)
{
    const Constant old = constantOf(edit.graph(), layer.operands[1]).value();
    const auto inner = old.shape().begin() + static_cast<std::ptrdiff_t>(layer.params.weightAxis) + 1;
    const auto stride = static_cast<std::size_t>(elementCount(Shape(inner, old.shape().end())).value());
    std::vector<float> weights = old.reals();
    for (std::size_t index = 0; index < weights.size(); ++index)
        weights[index] = static_cast<float>(weights[index] * affine.scales[index / stride % affine.scales.size()]);
    return edit.addNamed(
        floatConstant(labelOf(edit.graph(), layer.operands[1]) + "/scaled", old.shape(), std::move(weights)));
}

void foldInto(Edit& edit, BiasedLayer layer, const Affine& affine, ValueId result)
{
    const Graph& graph = edit.graph();
    Op& op = layer.op;
    if (affine.scalesWeights())
        op.operands[1] = scaledWeights(edit, op, affine);
    const auto old = constantOf(graph, op.operands[2]);
    if (old || !affine.scalesWeights() || affine.shiftsBias()) {
        std::vector<float> bias(layer.channels);
        for (std::size_t channel = 0; channel < bias.size(); ++channel)
            bias[channel] =
                static_cast<float>((old ? old->real(channel) : 0) * affine.scales[channel] + affine.shifts[channel]);
        op.operands[2] = edit.addNamed(
            floatConstant(labelOf(graph, result) + "/bias", {std::ssize(affine.shifts)}, std::move(bias)));
    }
    if (graph.dialect().traits().layersHaveBias || op.operands[2] == noValue)
        return edit.modify(layer.node, op, {result});

    Op biasAdd{Kind::BiasAdd, {graph.output(layer.node), op.operands[2]}, {.channelsFirst = op.params.channelsFirst}};
    if (affine.scalesWeights()) {
        biasAdd.operands[0] = edit.addLike(biasAdd.operands[0], "scaled");
        edit.modify(layer.node, op, {biasAdd.operands[0]});
    }
    biasAdd.origin = graph.sharedNode(layer.biasAdd);
    if (biasAdd.origin)
        edit.modify(layer.biasAdd, biasAdd, {result});
    else
        edit.redefine(result, biasAdd);
}

std::string whyNotFoldable(const Graph& graph, const Op& layer, const Affine& affine)
{
    const auto isFinite = [](double number) { return std::isfinite(static_cast<float>(number)); };
    if (!std::ranges::all_of(affine.scales, isFinite) || !std::ranges::all_of(affine.shifts, isFinite))
        return "the constant would make weights infinite";
    const auto bias = constantOf(graph, layer.operands[2]);
    if (layer.operands[2] != noValue && (!bias || bias->size() != affine.scales.size()))
        return "the bias is not a constant";
    if (!affine.scalesWeights())
        return {};
    const auto weights = constantOf(graph, layer.operands[1]);
    if (!weights || !isFloat(weights->value().type.dtype))
        return "the weights are quantized, sparse or computed";
    const std::int64_t bytes = std::ssize(*weights) * 4;
    if (bytes > largestCopy && (graph.soleReader(layer.operands[1]) == noNode ||
                                graph.soleReader(storedWeights(graph, layer.operands[1])) == noNode))
        return fmt::format("it would copy {} of shared weights", byteText(bytes));
    return {};
}

bool variesByChannelAlone(const Op& op, const Constant& constant, const BiasedLayer& layer, const Shape& tensor)
{
    if (op.kind == Kind::BiasAdd || op.kind == Kind::BatchNorm)
        return op.params.channelsFirst == layer.op.params.channelsFirst && constant.size() == layer.channels;
    return broadcastsInto(constant.shape(), tensor) &&
           (withRank(constant.shape(), tensor.size())[layer.channelAxis] == std::ssize(constant) || constant.uniform());
}

Outcome matchScale(const Graph& graph, NodeId id)
{
    const auto op = graph.fusedOp(id);
    if (!op || graph.node(id).outputs.size() != 1 || op->activation == Activation::Other)
        return NoMatch{};
    const bool constantIsFirst =
        contains(std::array{Kind::Add, Kind::Sub, Kind::Mul}, op->kind) && !constantOf(graph, op->operands[1]);
    const ValueId input = op->operands[constantIsFirst ? 1 : 0];
    auto layer = layerMaking(graph, input);
    // The first BiasAdd is the bias already.
    if (!layer || (op->kind == Kind::BiasAdd && layer->biasAdd == noNode))
        return NoMatch{};
    std::vector<Constant> constants;
    for (const ValueId operand : op->operands) {
        if (const auto constant = constantOf(graph, operand); constant && constant->size() > 0)
            constants.push_back(*constant);
    }
    if (constants.size() + 1 != op->operands.size())
        return NoMatch{};

    const std::string& name = graph.node(layer->node).op;
    if (op->kind == Kind::BatchNorm && !op->params.epsilon)
        return Declined{"it is in training mode"};
    if (layer->op.activation != Activation::None)
        return Declined{fmt::format("an activation comes between it and {}", name)};
    if (!std::ranges::all_of(constants, [&](const Constant& each) {
            return variesByChannelAlone(*op, each, *layer, graph.shape(input));
        }))
        return Declined{"the constant varies along more than the channels"};
    if (graph.soleReader(input) != id || graph.soleReader(graph.output(layer->node)) == noNode)
        return Declined{fmt::format("something else uses the result of {}", name)};
    const Affine affine = affineOf(*op, constants, constantIsFirst, layer->channels);
    if (std::string obstacle = whyNotFoldable(graph, layer->op, affine); !obstacle.empty())
        return Declined{std::move(obstacle)};

    layer->op.activation = op->activation;
    std::vector nodes{layer->node, layer->biasAdd, id};
    std::erase(nodes, noNode);
    return Match{
        nodes, fmt::format("{} into {}", graph.node(id).op, name),
        [=, folded = *layer, result = graph.output(id)](Edit& edit) { foldInto(edit, folded, affine, result); }};
}

} // namespace

Rule foldScale()
{
    return {.name = "fold-scale",
            .title = "Move a scale into a layer",
            .family = RuleFamily::Layers,
            .description =
                "Float arithmetic with a constant, or a batch normalization, moves into the layer before it.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Add, Kind::Sub, Kind::Div, Kind::BiasAdd, Kind::BatchNorm},
            .match = matchScale};
}

} // namespace graft::rules
