// MUL(CONV_2D(x, w, b), s)  =>  CONV_2D(x, w·s, b·s), and likewise DIV
// ADD(CONV_2D(x, w, b), t)  =>  CONV_2D(x, w, b + t), and likewise SUB

#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/rewrite/catalog.h"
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
};

Affine affineOf(Kind kind, const Constant& constant, bool constantIsFirst, std::size_t channels)
{
    Affine affine{std::vector(channels, kind == Kind::Sub && constantIsFirst ? -1.0 : 1.0), std::vector(channels, 0.0)};
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const double number = constant.real(channel % constant.size());
        if (kind == Kind::Mul || kind == Kind::Div)
            affine.scales[channel] = kind == Kind::Mul ? number : 1 / number;
        else
            affine.shifts[channel] = kind == Kind::Sub && !constantIsFirst ? -number : number;
    }
    return affine;
}

void fold(Edit& edit, NodeId id, Op layer, const Affine& affine, ValueId result)
{
    const Graph& graph = edit.graph();
    const std::size_t channels = affine.scales.size();
    if (affine.scalesWeights()) {
        const Constant old = constantOf(graph, layer.operands[1]).value();
        const auto axis = static_cast<std::int64_t>(graph.dialect().outputChannelAxis(layer.kind));
        const auto stride =
            static_cast<std::size_t>(elementCount(Shape(old.shape().begin() + axis + 1, old.shape().end())).value());
        std::vector<float> weights = old.reals();
        for (std::size_t index = 0; index < weights.size(); ++index)
            weights[index] = static_cast<float>(weights[index] * affine.scales[index / stride % channels]);
        layer.operands[1] = edit.addNamed(
            floatConstant(labelOf(graph, layer.operands[1]) + "/scaled", old.shape(), std::move(weights)));
    }
    const auto old = constantOf(graph, layer.operands[2]);
    if (old || !affine.scalesWeights() || std::ranges::count(affine.shifts, 0.0) != std::ssize(affine.shifts)) {
        std::vector<float> bias(channels);
        for (std::size_t channel = 0; channel < channels; ++channel)
            bias[channel] =
                static_cast<float>((old ? old->real(channel) : 0) * affine.scales[channel] + affine.shifts[channel]);
        layer.operands[2] = edit.addNamed(
            floatConstant(labelOf(graph, result) + "/bias", {std::ssize(affine.shifts)}, std::move(bias)));
    }
    edit.modify(id, layer, {result});
}

std::string findObstacle(const Graph& graph, const Op& layer, const Affine& affine)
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

Outcome matchSide(const Graph& graph, NodeId id, const Op& op, std::size_t side)
{
    const ValueId input = op.operands[1 - side];
    const NodeId producer = graph.producer(input);
    const auto constant = constantOf(graph, op.operands[side]);
    const bool isLayer = producer != noNode && contains(std::array{Kind::Conv, Kind::DepthwiseConv, Kind::TransposeConv,
                                                                   Kind::FullyConnected},
                                                        graph.node(producer).kind);
    auto layer =
        isLayer && constant && graph.type(input).dtype == DType::Float32 ? graph.fusedOp(producer) : std::nullopt;
    if (!layer || (op.kind == Kind::Div && side == 0) || constant->size() == 0)
        return NoMatch{};
    const std::string& name = graph.node(producer).op;
    const Shape& filter = graph.shape(layer->operands[1]);
    const std::size_t axis = graph.dialect().outputChannelAxis(layer->kind);
    if (axis >= filter.size() || filter[axis] <= 0 || graph.shape(input).empty() ||
        graph.shape(input).back() != filter[axis])
        return NoMatch{};
    if (layer->activation != Activation::None)
        return Declined{fmt::format("an activation comes between it and {}", name)};
    const bool isPerChannel = constant->size() == 1 || constant->shape().back() == std::ssize(*constant);
    if (!broadcastsInto(constant->shape(), graph.shape(input)) || (!isPerChannel && !constant->uniform()))
        return Declined{"the constant varies along more than the channels"};
    if (graph.soleReader(input) != id)
        return Declined{fmt::format("something else uses the result of {}", name)};
    if (op.activation == Activation::Other)
        return NoMatch{};

    const Affine affine = affineOf(op.kind, *constant, side == 0, static_cast<std::size_t>(filter[axis]));
    if (std::string obstacle = findObstacle(graph, *layer, affine); !obstacle.empty())
        return Declined{std::move(obstacle)};
    layer->activation = op.activation;
    return Match{
        {producer, id},
        fmt::format("{} into {}", graph.node(id).op, name),
        [=, folded = *layer, result = graph.output(id)](Edit& edit) { fold(edit, producer, folded, affine, result); }};
}

Outcome match(const Graph& graph, NodeId id)
{
    const auto op = graph.fusedOp(id);
    return op ? matchSide(graph, id, *op, constantOf(graph, op->operands[1]) ? 1 : 0) : NoMatch{};
}

} // namespace

Rule foldScale()
{
    return {.name = "fold-scale",
            .description =
                "A float MUL, ADD, SUB or DIV by a constant moves into the weights and bias of the layer before it.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Add, Kind::Sub, Kind::Div},
            .match = match};
}

} // namespace graft::rules
