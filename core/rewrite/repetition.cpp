#include "core/rewrite/repetition.h"

#include "core/graph/constant.h"

#include <fmt/format.h>

#include <cmath>

namespace graft {
namespace {

/// A quantized one is rarely exact. It counts if no product can move by more than an eighth of a step.
bool actsAsOne(double factor, const Value& input)
{
    const auto range = rangeOf(input.type.dtype);
    if (!range || input.quantization.empty())
        return factor == 1;
    return std::abs(factor - 1) * static_cast<double>(range->highest - range->lowest) <= 0.125;
}

std::string findObstacle(const Graph& graph, const Op& op, const Repetition& repetition, double factor, ValueId result)
{
    const Value& input = graph.value(repetition.input);
    if (!actsAsOne(factor, input))
        return fmt::format("the constant is {:.4g}, not 1", factor);
    if (!sameEncoding(input, graph.value(result)) || input.quantization.isPerAxis())
        return "the MUL also changes the scale or zero point";
    const bool isScaled = isFloat(input.type.dtype) || !input.quantization.empty();
    if (op.activation != Activation::None &&
        (!repetition.relu || !isScaled || !graph.dialect().hasKernel(repetition.relu->kind, input.type.dtype)))
        return fmt::format("its fused activation has no {} op of its own", nameOf(input.type.dtype));
    return {};
}

std::optional<Repetition> multiplicationByOnes(const Graph& graph, const Op& op, std::size_t side, ValueId result)
{
    const auto ones = constantOf(graph, op.operands[side]);
    const TensorType& input = graph.type(op.operands[1 - side]);
    if (!ones || !input.ranked)
        return std::nullopt;
    Repetition repetition{op.operands[1 - side], withRank(input.shape, ones->shape().size())};
    const Shape factors = withRank(ones->shape(), input.rank());
    bool isSure = true;
    for (std::size_t axis = 0; axis < factors.size(); ++axis) {
        std::int64_t& size = repetition.shape[axis];
        repetition.repeats.push_back(size == 1 && factors[axis] > 1);
        isSure = isSure && (size != dynamicSize || factors[axis] == 1);
        size = size == 1 ? factors[axis] : size;
    }
    const auto factor = std::ranges::count(repetition.repeats, true) > 0 ? ones->uniform() : std::nullopt;
    if (!factor)
        return std::nullopt;
    repetition.relu = reluOfActivation(op.activation);
    repetition.obstacle = isSure ? findObstacle(graph, op, repetition, *factor, result)
                                 : "a dynamic dimension may or may not be broadcast";
    return repetition;
}

std::optional<Repetition> packWithItself(const Graph& graph, const Op& op, ValueId result)
{
    const ValueId input = op.operands.front();
    const std::int64_t axis = op.params.axes.front();
    if (std::ranges::count(op.operands, input) != std::ssize(op.operands) || !graph.type(input).ranked ||
        graph.type(result).rank() != graph.type(input).rank() + 1 ||
        !sameEncoding(graph.value(input), graph.value(result)))
        return std::nullopt;
    Repetition repetition{input, graph.shape(input), std::vector<bool>(graph.type(result).rank())};
    repetition.shape.insert(repetition.shape.begin() + axis, std::ssize(op.operands));
    repetition.repeats[static_cast<std::size_t>(axis)] = true;
    return repetition;
}

std::optional<Repetition> broadcastOf(const Graph& graph, const Op& op, ValueId result)
{
    const TensorType& input = graph.type(op.operands.front());
    Repetition repetition{op.operands.front(), graph.shape(result)};
    if (!input.isStatic() || !graph.type(result).isStatic() || input.rank() > repetition.shape.size() ||
        !sameEncoding(graph.value(repetition.input), graph.value(result)))
        return std::nullopt;
    for (const std::int64_t size : withRank(input.shape, repetition.shape.size()))
        repetition.repeats.push_back(size != repetition.shape[repetition.repeats.size()]);
    return repetition;
}

} // namespace

std::optional<Repetition> repetitionOf(const Graph& graph, NodeId id)
{
    const Kind kind = graph.has(id) ? graph.node(id).kind : Kind::Opaque;
    const auto op =
        kind == Kind::Mul || kind == Kind::Pack || kind == Kind::BroadcastTo ? graph.fusedOp(id) : std::nullopt;
    if (!op)
        return std::nullopt;
    if (kind == Kind::BroadcastTo)
        return broadcastOf(graph, *op, graph.output(id));
    if (kind == Kind::Pack)
        return packWithItself(graph, *op, graph.output(id));
    auto repetition = multiplicationByOnes(graph, *op, 1, graph.output(id));
    return repetition ? repetition : multiplicationByOnes(graph, *op, 0, graph.output(id));
}

} // namespace graft
