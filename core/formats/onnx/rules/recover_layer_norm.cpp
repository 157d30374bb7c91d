// (x - mean(x)) / √(mean((x - mean(x))²) + ε) × scale + bias  =>  LayerNormalization(x, scale, bias)

#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/translation.h"
#include "core/graph/lists.h"
#include "core/notation/building.h"
#include "core/notation/pattern.h"
#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

std::optional<notation::Occurrence> standardizationAt(const Graph& graph, NodeId id)
{
    static const std::array forms{
        notation::parse("Div(Sub(x, ReduceMean(x)), Sqrt(Add(ReduceMean(Pow(Sub(x, ReduceMean(x)), 2)), epsilon)))"),
        notation::parse("Div(Sub(x, ReduceMean(x)), Sqrt(Add(ReduceMean(Mul(Sub(x, ReduceMean(x)), Sub(x, "
                        "ReduceMean(x)))), epsilon)))")};
    for (const notation::Expression& form : forms) {
        if (notation::Fit fit = notation::fitAt(graph, id, form); auto* found = std::get_if<notation::Occurrence>(&fit))
            return std::move(*found);
    }
    return std::nullopt;
}

/// The first axis of those that every mean is over, if they are the last ones.
std::optional<std::int64_t> firstNormalizedAxis(const Graph& graph, const std::vector<NodeId>& nodes, std::int64_t rank)
{
    Ints axes;
    for (const NodeId id : nodes) {
        if (graph.node(id).kind != Kind::Reduce)
            continue;
        const auto mean = graph.op(id);
        if (!mean || !mean->params.keepDims || (!axes.empty() && axes != mean->params.axes))
            return std::nullopt;
        axes = mean->params.axes;
    }
    return !axes.empty() && axes.front() + std::ssize(axes) == rank ? std::optional(axes.front()) : std::nullopt;
}

/// Adds the only reader of the last node, if it is of this kind with a constant of this shape, and gives the constant.
ValueId takeNext(const Graph& graph, std::vector<NodeId>& nodes, Kind kind, const Shape& shape)
{
    const ValueId result = graph.output(nodes.back());
    const auto op = graph.op(graph.soleReader(result));
    const ValueId other = op && op->kind == kind ? op->operands[op->operands[0] == result ? 1 : 0] : noValue;
    if (other == noValue || !graph.value(other).isConstant() || graph.shape(other) != shape)
        return noValue;
    nodes.push_back(graph.soleReader(result));
    return other;
}

Outcome matchRecoverLayerNorm(const Graph& graph, NodeId id)
{
    constexpr int firstOpset = 17;
    const auto found = onnx::opsetOf(graph) == 0 ? std::nullopt : standardizationAt(graph, id);
    if (!found)
        return NoMatch{};
    std::vector<NodeId> nodes = found->nodes;
    const ValueId x = found->variables.at("x");
    const Shape& shape = graph.shape(x);
    const auto epsilon = scalarBeside(graph, found->variables.at("epsilon"), x);
    const auto axis = firstNormalizedAxis(graph, nodes, std::ssize(shape));
    if (!epsilon || !axis || graph.type(x).dtype != DType::Float32)
        return NoMatch{};
    if (onnx::opsetOf(graph) < firstOpset)
        return Declined{
            fmt::format("LayerNormalization needs opset {}, and the model has {}", firstOpset, onnx::opsetOf(graph))};
    if (isUsedOutside(graph, nodes))
        return Declined{"something else uses a part of the normalization"};
    const Shape row(shape.begin() + *axis, shape.end());
    const ValueId scale = takeNext(graph, nodes, Kind::Mul, row);
    const ValueId bias = takeNext(graph, nodes, Kind::Add, row);
    const std::int64_t count = elementCount(row).value_or(INT32_MAX);
    if (scale == noValue && count > mostBytesAddedByFolding * 4)
        return Declined{"it has no scale, and its rows are too long or dynamic to give it one"};
    return Match{nodes, fmt::format("{} ops → LayerNormalization", nodes.size()),
                 [=, result = graph.output(nodes.back())](Rewriter& edit) {
                     const std::string name = labelOf(edit.graph(), result);
                     const std::size_t firstNew = edit.graph().nodeLimit();
                     std::vector inputs{x,
                                        scale != noValue ? scale
                                                         : edit.addNamed(floatConstant(
                                                               name + "/scale", row,
                                                               std::vector<float>(static_cast<std::size_t>(count), 1))),
                                        bias};
                     std::erase(inputs, noValue);
                     const ValueId made = onnx::addOp(edit, "LayerNormalization", inputs,
                                                      {{"axis", -std::ssize(row)}, {"epsilon", *epsilon}}, name);
                     edit.releaseProducer(result);
                     notation::handOver(edit, result, made, firstNew);
                 }};
}

} // namespace

Rule recoverLayerNorm()
{
    return {.name = "recover-layer-norm",
            .title = "Recover a layer normalization",
            .family = RuleFamily::Layers,
            .description =
                "In an ONNX model of opset 17 or later, the arithmetic of a layer normalization becomes one op.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Div},
            .match = matchRecoverLayerNorm};
}

} // namespace graft::rules
