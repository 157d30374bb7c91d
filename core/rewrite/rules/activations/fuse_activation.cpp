// RELU6(CONV_2D(x))  =>  CONV_2D+RELU6(x)
// RELU6(RELU(x))     =>  RELU6(x)

#include "core/rewrite/fusion.h"
#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

Outcome mergeNested(const Graph& graph, NodeId id, const Clamp& outer)
{
    const NodeId innerId = graph.producer(outer.input);
    const auto inner = clampOf(graph, innerId);
    if (!inner || !reluOfKind(graph.node(innerId).kind) || !reluOfKind(graph.node(id).kind))
        return NoMatch{};
    if (!inner->obstacle.empty() || !outer.obstacle.empty())
        return Declined{inner->obstacle.empty() ? outer.obstacle : inner->obstacle};
    const auto bounds = combined(inner->bounds, outer.bounds);
    const ReluForm* relu = bounds ? reluWithBounds(*bounds, graph.value(inner->input)) : nullptr;
    if (!relu || !graph.dialect().hasKernel(relu->kind, graph.type(inner->input).dtype))
        return NoMatch{};
    return Match{{innerId, id},
                 fmt::format("{} → {}", opNames(graph, {innerId, id}), graph.dialect().opName(relu->kind)),
                 [result = graph.output(id), merged = Op{relu->kind, {inner->input}}](Edit& edit) {
                     edit.redefine(result, merged);
                 },
                 {},
                 {relu->kind}};
}

Outcome matchFuseActivation(const Graph& graph, NodeId id)
{
    const auto clamp = clampOf(graph, id);
    if (!clamp)
        return NoMatch{};
    const auto fusion = fusionInto(graph, clamp->input, id, clamp->bounds);
    if (!fusion)
        return mergeNested(graph, id, *clamp);
    const NodeId producer = graph.producer(clamp->input);
    // A MINIMUM or MAXIMUM is this rule's only as the second half of an activation that is already fused.
    if (!reluOfKind(graph.node(id).kind) && (graph.op(producer) || !fusion->obstacle.empty()))
        return NoMatch{};
    if (!clamp->obstacle.empty() || !fusion->obstacle.empty())
        return Declined{clamp->obstacle.empty() ? fusion->obstacle : clamp->obstacle};
    return Match{{producer, id},
                 fmt::format("{} into {}", graph.node(id).op, graph.node(producer).op),
                 [=, op = fusion->op, result = graph.output(id)](Edit& edit) { edit.modify(producer, op, {result}); }};
}

} // namespace

Rule fuseActivation()
{
    return {.name = "fuse-activation",
            .title = "Fuse an activation",
            .family = RuleFamily::Activations,
            .description = "An activation moves into the op before it, where that op's kernel applies it.",
            .roots = {Kind::Relu, Kind::Relu6, Kind::ReluN1To1, Kind::Relu0To1, Kind::Minimum, Kind::Maximum},
            .match = matchFuseActivation};
}

} // namespace graft::rules
