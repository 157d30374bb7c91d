// min(max(x, -1), 1) or max(min(x, 1), -1)  =>  RELU_N1_TO_1(x), and likewise RELU6 and RELU_0_TO_1
// max(x, 0)                                 =>  RELU(x)
// any other bounds                          =>  Clip(x), where the format has that

#include "core/rewrite/fusion.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>
#include <span>

namespace graft::rules {
namespace {

bool isMinOrMax(const Graph& graph, NodeId id)
{
    return graph.node(id).kind == Kind::Minimum || graph.node(id).kind == Kind::Maximum ||
           graph.node(id).kind == Kind::Clip;
}

Match becoming(const Graph& graph, std::vector<NodeId> nodes, const Op& replacement)
{
    std::string summary = fmt::format("{} → {}", opNames(graph, nodes), graph.dialect().opName(replacement.kind));
    const ValueId result = graph.output(nodes.back());
    return {std::move(nodes),
            std::move(summary),
            [=](Edit& edit) { edit.redefine(result, replacement); },
            {},
            {replacement.kind}};
}

/// A target may have an activation only in its fused form.
std::optional<Match> fuseDirectly(const Graph& graph, std::vector<NodeId> nodes, const Clamp& clamp)
{
    const auto fusion = fusionInto(graph, clamp.input, nodes.front(), clamp.bounds);
    if (!fusion || !fusion->obstacle.empty() ||
        std::ranges::any_of(std::span(nodes).first(nodes.size() - 1),
                            [&](NodeId id) { return graph.soleReader(graph.output(id)) == noNode; }))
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
    const DType dtype = input.type.dtype;
    if (graph.dialect().hasKernel(Kind::Clip, dtype) && !(relu && graph.dialect().hasKernel(relu->kind, dtype))) {
        const FakeQuantRange range{{static_cast<float>(clamp.bounds.low)}, {static_cast<float>(clamp.bounds.high)}};
        return becoming(graph, std::move(nodes), {Kind::Clip, {clamp.input}, {.range = range}});
    }
    if (!relu)
        return Declined{fmt::format("no activation has the bounds [{}, {}]", numberText(clamp.bounds.low),
                                    numberText(clamp.bounds.high))};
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
    return becoming(graph, std::move(nodes), {relu->kind, {clamp.input}});
}

/// The longest run of clamps that ends at a node and makes one activation; or else why its last two do not.
Outcome matchRun(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    constexpr std::size_t longestRun = 4;
    Outcome best = NoMatch{};
    auto whole = clampOf(graph, id);
    for (std::vector nodes{id}; whole && nodes.size() < longestRun;) {
        const NodeId innerId = graph.producer(whole->input);
        const auto inner = clampOf(graph, innerId);
        if (!inner || (nodes.size() > 1 && graph.soleReader(whole->input) == noNode))
            break;
        nodes.insert(nodes.begin(), innerId);
        if (std::ranges::none_of(nodes, [&](NodeId each) { return isMinOrMax(graph, each); }))
            break;
        const auto bounds = combined(inner->bounds, whole->bounds);
        if (!bounds)
            return nodes.size() == 2 ? Declined{"the lower bound is not below the upper one"} : best;
        whole = Clamp{inner->input, *bounds, whole->obstacle.empty() ? inner->obstacle : whole->obstacle};
        if (Outcome outcome = rewriteAs(graph, nodes, *whole, settings);
            nodes.size() == 2 || std::holds_alternative<Match>(outcome))
            best = std::move(outcome);
    }
    return best;
}

Outcome matchClamp(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    Outcome own = matchRun(graph, id, settings);
    if (const auto single = clampOf(graph, id);
        !std::holds_alternative<Match>(own) && single && single->bounds == Bounds{.low = 0} && isMinOrMax(graph, id))
        own = rewriteAs(graph, {id}, *single, settings);
    if (std::holds_alternative<NoMatch>(own))
        return own;
    // The start of a run goes with its end.
    const auto* start = std::get_if<Match>(&own);
    const Outcome further = matchRun(graph, graph.soleReader(graph.output(id)), settings);
    const auto* run = std::get_if<Match>(&further);
    return run && (!start || run->nodes.size() > start->nodes.size()) ? NoMatch{} : own;
}

} // namespace

Rule clampToRelu()
{
    return {
        .name = "clamp-to-relu",
        .title = "Min and max become a ReLU",
        .family = RuleFamily::Activations,
        .description = "MINIMUM and MAXIMUM with constant bounds become one activation.",
        .roots = {Kind::Minimum, Kind::Maximum, Kind::Relu, Kind::Relu6, Kind::ReluN1To1, Kind::Relu0To1, Kind::Clip},
        .matchWith = matchClamp};
}

} // namespace graft::rules
