#include "core/rewrite/clamp.h"

#include "core/graph/constant.h"

#include <array>
#include <cmath>

namespace graft {
namespace {

constexpr std::array<ReluForm, 4> relus{{
    {Kind::Relu, Activation::Relu, {.low = 0}, "RELU"},
    {Kind::Relu6, Activation::Relu6, {0, 6}, "RELU6"},
    {Kind::ReluN1To1, Activation::ReluN1To1, {-1, 1}, "RELU_N1_TO_1"},
    {Kind::Relu0To1, std::nullopt, {0, 1}, "RELU_0_TO_1"},
}};

double distance(double first, double second)
{
    return first == second ? 0 : std::abs(first - second);
}

std::optional<Clamp> boundByConstant(const Graph& graph, const Op& op)
{
    for (const std::size_t side : {1, 0}) {
        const auto constant = constantOf(graph, op.operands[side]);
        if (!constant)
            continue;
        Clamp clamp{op.operands[1 - side]};
        const auto bound = constant->uniform();
        if (bound)
            (op.kind == Kind::Maximum ? clamp.bounds.low : clamp.bounds.high) = *bound;
        if (!bound)
            clamp.obstacle = "a bound is not the same number everywhere";
        else if (!broadcastsInto(constant->shape(), graph.shape(clamp.input)))
            clamp.obstacle = "a bound broadcasts the input";
        else if (!sameEncoding(graph.value(op.operands[side]), graph.value(clamp.input)))
            clamp.obstacle = "a bound is quantized differently from the input";
        return clamp;
    }
    return std::nullopt;
}

} // namespace

Bounds storedBounds(const Bounds& bounds, const Value& tensor)
{
    const auto range = rangeOf(tensor.type.dtype);
    if (!range || tensor.quantization.empty())
        return bounds;
    const auto stored = [&](double real) {
        const double steps = std::round(static_cast<float>(real) / tensor.quantization.scales.front());
        return std::clamp(steps + static_cast<double>(tensor.quantization.zeroPoint()),
                          static_cast<double>(range->lowest), static_cast<double>(range->highest));
    };
    return {stored(bounds.low), stored(bounds.high)};
}

std::optional<Bounds> combined(const Bounds& first, const Bounds& second)
{
    const Bounds both{std::max(first.low, second.low), std::min(first.high, second.high)};
    return both.low < both.high ? std::optional(both) : std::nullopt;
}

const ReluForm* reluOfKind(Kind kind)
{
    const auto* found = std::ranges::find(relus, kind, &ReluForm::kind);
    return found == relus.end() ? nullptr : found;
}

const ReluForm* reluOfActivation(Activation activation)
{
    const auto* found = std::ranges::find(relus, activation, &ReluForm::fused);
    return found == relus.end() ? nullptr : found;
}

const ReluForm* reluWithBounds(const Bounds& bounds, const Value& tensor)
{
    // Where the type's range cuts several to the same bounds, the nearest is the one that was meant.
    const auto farness = [&](const ReluForm& relu) {
        return std::pair(distance(relu.bounds.high, bounds.high), distance(relu.bounds.low, bounds.low));
    };
    const ReluForm* best = nullptr;
    for (const ReluForm& relu : relus) {
        if (storedBounds(relu.bounds, tensor) == storedBounds(bounds, tensor) &&
            (!best || farness(relu) < farness(*best)))
            best = &relu;
    }
    return best;
}

std::optional<Clamp> clampOf(const Graph& graph, NodeId id)
{
    const Kind kind = graph.has(id) ? graph.node(id).kind : Kind::Opaque;
    const ReluForm* relu = reluOfKind(kind);
    const auto op =
        relu || kind == Kind::Minimum || kind == Kind::Maximum || kind == Kind::Clip ? graph.op(id) : std::nullopt;
    if (!op)
        return std::nullopt;
    if (kind == Kind::Clip)
        return Clamp{op->operands.front(), {op->params.range.min.at(0), op->params.range.max.at(0)}};
    auto clamp = relu ? Clamp{op->operands.front(), relu->bounds} : boundByConstant(graph, *op);
    if (!clamp || !clamp->obstacle.empty())
        return clamp;
    const Value& input = graph.value(clamp->input);
    if (!sameEncoding(input, graph.value(graph.output(id))))
        clamp->obstacle = "the scale or zero point changes on the way";
    else if (!isFloat(input.type.dtype) && input.quantization.isPerAxis())
        clamp->obstacle = "the input is quantized per axis";
    return clamp;
}

} // namespace graft
