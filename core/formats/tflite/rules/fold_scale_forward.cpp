// LAYER(ADD(MUL(ACTIVATION(x), s), t), w, b)  =>  LAYER(ACTIVATION(x), w·s, b + w·t)
// This is what is left of a batch normalization that comes after the activation.

#include "core/formats/tflite/rules/speller.h"
#include <cmath>

namespace graft::rules {
namespace {

/// y = scale × input + shift, with one of each for every channel.
struct ChannelMap {
    ValueId input = noValue;
    std::vector<float> scales;
    std::vector<float> shifts;
};

std::optional<ChannelMap> channelMapOf(const Graph& graph, NodeId id)
{
    using enum Kind;
    const auto op =
        graph.has(id) && contains(std::array{Add, Sub, Mul}, graph.node(id).kind) ? graph.op(id) : std::nullopt;
    if (!op || !isFloatOp(graph, id, 2))
        return std::nullopt;
    const std::size_t slot = op->kind != Sub && constantOf(graph, op->operands[0]) ? 1 : 0;
    const auto constant = constantOf(graph, op->operands[1 - slot]);
    const Shape& shape = graph.shape(op->operands[slot]);
    if (!constant || shape.empty() || shape.back() <= 0 || !broadcastsInto(constant->shape(), shape) ||
        std::ssize(*constant) != withRank(constant->shape(), 1).back())
        return std::nullopt;
    const auto channels = static_cast<std::size_t>(shape.back());
    ChannelMap map{op->operands[slot], std::vector(channels, 1.0F), std::vector(channels, 0.0F)};
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const auto number = static_cast<float>(constant->real(channel % constant->size()));
        if (!std::isfinite(number))
            return std::nullopt;
        (op->kind == Mul ? map.scales : map.shifts)[channel] = op->kind == Sub ? -number : number;
    }
    return map;
}

/// Arithmetic on an input of the model is left alone: it shows what the model expects.
bool followsActivation(const Graph& graph, ValueId id)
{
    for (int depth = 0; depth < 4 && graph.producer(id) != noNode; ++depth) {
        const Node& node = graph.node(graph.producer(id));
        const Family family = graph.dialect().family(node);
        if (family == Family::Activation || !graph.dialect().activationName(node).empty())
            return true;
        const auto map = channelMapOf(graph, graph.producer(id));
        if (!map && node.kind != Kind::MaxPool && node.kind != Kind::AveragePool)
            break;
        id = map ? map->input : node.inputs.at(0);
    }
    return false;
}

void foldForward(Edit& edit, NodeId id, Op layer, const ChannelMap& map, NodeId reshape)
{
    const Graph& graph = edit.graph();
    const Constant old = constantOf(graph, layer.operands[1]).value();
    const auto outputs = static_cast<std::size_t>(old.shape()[layer.params.weightAxis]);
    const bool isDepthwise = layer.kind == Kind::DepthwiseConv;
    std::vector<float> weights = old.reals();
    std::vector<double> sums(outputs);
    if (const auto bias = constantOf(graph, layer.operands[2]))
        std::ranges::copy(bias->reals(), sums.begin());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        const std::size_t output = isDepthwise ? index % outputs : index / (weights.size() / outputs);
        const std::size_t channel = isDepthwise ? output / (outputs / map.scales.size()) : index % map.scales.size();
        sums[output] += double{weights[index]} * map.shifts[channel];
        weights[index] *= map.scales[channel];
    }
    if (std::ranges::count(map.scales, 1.0F) != std::ssize(map.scales))
        layer.operands[1] = edit.addNamed(
            floatConstant(labelOf(graph, layer.operands[1]) + "/scaled", old.shape(), std::move(weights)));
    if (std::ranges::count(map.shifts, 0.0F) != std::ssize(map.shifts))
        layer.operands[2] =
            edit.addNamed(floatConstant(labelOf(graph, id) + "/bias", {std::ssize(sums)}, {sums.begin(), sums.end()}));
    if (auto flatten = graph.op(reshape)) {
        flatten->operands = {map.input};
        layer.operands[0] = edit.addLike(layer.operands[0], "unscaled");
        edit.modify(reshape, *flatten, {layer.operands[0]});
    } else {
        layer.operands[0] = map.input;
    }
    edit.modify(id, layer);
}

Outcome matchFoldForward(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const ValueId input = node.inputs.empty() || !isTflite(graph) ? noValue : node.inputs.front();
    const ValueId flattened = node.kind == Kind::FullyConnected && graph.isProducedBy(input, Kind::Reshape)
                                  ? reshapedFrom(graph, input)
                                  : noValue;
    const ValueId mapped = flattened != noValue ? flattened : input;
    const auto map = channelMapOf(graph, graph.producer(mapped));
    const auto layer = map && followsActivation(graph, map->input) ? graph.fusedOp(id) : std::nullopt;
    if (!layer)
        return NoMatch{};
    const auto weights = constantOf(graph, layer->operands[1]);
    const auto bias = constantOf(graph, layer->operands[2]);
    if (!weights || weights->value().type.dtype != DType::Float32 || weights->shape().size() < 2 ||
        weights->size() == 0 ||
        (layer->operands[2] != noValue && (!bias || std::ssize(*bias) != weights->shape()[layer->params.weightAxis])))
        return Declined{"the weights or the bias are not plain floats"};
    if (weights->shape().back() % std::ssize(map->scales) != 0)
        return NoMatch{};
    if (graph.soleReader(mapped) == noNode || graph.soleReader(input) != id ||
        graph.soleReader(layer->operands[1]) != id)
        return Declined{"something else uses the scaled tensor or the weights"};
    const bool shifts = std::ranges::count(map->shifts, 0.0F) != std::ssize(map->shifts);
    if (shifts && layer->params.samePadding && layer->params.kernel != Ints{1, 1})
        return Declined{fmt::format("{} pads with zeros, which the shift does not reach", node.op)};
    const NodeId reshape = flattened != noValue ? graph.producer(input) : noNode;
    std::vector nodes{graph.producer(mapped), reshape, id};
    std::erase(nodes, noNode);
    return Match{nodes, fmt::format("{} into the next {}", graph.node(nodes.front()).op, node.op),
                 [=](Edit& edit) { foldForward(edit, id, *layer, *map, reshape); }};
}

} // namespace

Rule foldScaleForward()
{
    return {.name = "fold-scale-forward",
            .title = "Move a scale into the next layer",
            .family = RuleFamily::Layers,
            .description = "A scale and shift after an activation move into the layer that follows.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Conv, Kind::DepthwiseConv, Kind::FullyConnected},
            .match = matchFoldForward};
}

} // namespace graft::rules
