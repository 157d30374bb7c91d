// min(max(x, -1), 1) or max(min(x, 1), -1)  =>  RELU_N1_TO_1(x), and likewise RELU6 and RELU_0_TO_1
// max(x, 0)                                 =>  RELU(x)

#include "core/rewrite/fusion.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

bool isMinOrMax(const Graph& graph, NodeId id)
{
    return graph.node(id).kind == Kind::Minimum || graph.node(id).kind == Kind::Maximum;
}

/// A target may have an activation only in its fused form.
std::optional<Match> fuseDirectly(const Graph& graph, std::vector<NodeId> nodes, const Clamp& clamp)
{
    const auto fusion = fusionInto(graph, clamp.input, nodes.front(), clamp.bounds);
    if (!fusion || !fusion->obstacle.empty() ||
        (nodes.size() > 1 && graph.soleReader(graph.output(nodes.front())) != nodes.back()))
        return std::nullopt;
    const NodeId producer = graph.producer(clamp.input);
    const std::string summary = fmt::format("{} into {}", opNames(graph, nodes), graph.node(producer).op);
    const ValueId result = graph.output(nodes.back());
    nodes.push_back(producer);
    return Match{nodes, summary, [=, op = fusion->op](Edit& edit) { edit.modify(producer, op, {result}); }};
}

Outcome rewriteAs(const Graph& graph, std::vector<NodeId> nodes, const Clamp& clamp, const RuleSettings& settings)
{
    if (!clamp.obstacle.empty())
        return Declined{clamp.obstacle};
    const Value& input = graph.value(clamp.input);
    const ReluForm* relu = reluWithBounds(clamp.bounds, input);
    if (!relu)
        return Declined{fmt::format("no activation has the bounds [{}, {}]", numberText(clamp.bounds.low),
                                    numberText(clamp.bounds.high))};
    const DType dtype = input.type.dtype;
    if (!graph.dialect().hasKernel(relu->kind, dtype))
        return Declined{graph.dialect().hasKernel(relu->kind, DType::Float32)
                            ? fmt::format("{} has no {} kernel", relu->name, nameOf(dtype))
                            : fmt::format("only TFLite has {}, so it waits for the conversion", relu->name)};
    if (!isFloat(dtype) && input.quantization.empty())
        return Declined{fmt::format("{} needs a scale, and the input has none", relu->name)};

    if (settings.refusalOfNew && !settings.refusalOfNew(relu->kind, dtype).empty()) {
        if (auto fused = fuseDirectly(graph, nodes, clamp))
            return std::move(*fused);
    }
    const std::string summary = opNames(graph, nodes);
    const ValueId result = graph.output(nodes.back());
    const Op replacement{relu->kind, {clamp.input}};
    return Match{std::move(nodes),
                 fmt::format("{} → {}", summary, graph.dialect().opName(relu->kind)),
                 [=](Edit& edit) { edit.redefine(result, replacement); },
                 {},
                 {relu->kind}};
}

Outcome matchPair(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const auto outer = clampOf(graph, id);
    const NodeId innerId = outer ? graph.producer(outer->input) : noNode;
    const auto inner = clampOf(graph, innerId);
    if (!outer || !inner || (!isMinOrMax(graph, id) && !isMinOrMax(graph, innerId)))
        return NoMatch{};
    const auto bounds = combined(inner->bounds, outer->bounds);
    if (!bounds)
        return Declined{"the lower bound is not below the upper one"};
    return rewriteAs(graph, {innerId, id},
                     {inner->input, *bounds, outer->obstacle.empty() ? inner->obstacle : outer->obstacle}, settings);
}

Outcome matchClamp(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    Outcome pair = matchPair(graph, id, settings);
    const auto single = clampOf(graph, id);
    if (std::holds_alternative<Match>(pair) || !single || single->bounds != Bounds{.low = 0} || !isMinOrMax(graph, id))
        return pair;
    // The first half of a pair goes with its second.
    const NodeId reader = graph.soleReader(graph.output(id));
    if (std::holds_alternative<Match>(matchPair(graph, reader, settings)))
        return NoMatch{};
    return rewriteAs(graph, {id}, *single, settings);
}

} // namespace

Rule clampToRelu()
{
    return {.name = "clamp-to-relu",
            .family = RuleFamily::Activations,
            .description = "MINIMUM and MAXIMUM with constant bounds become one activation.",
            .roots = {Kind::Minimum, Kind::Maximum, Kind::Relu, Kind::Relu6, Kind::ReluN1To1, Kind::Relu0To1},
            .matchWith = matchClamp};
}

} // namespace graft::rules
