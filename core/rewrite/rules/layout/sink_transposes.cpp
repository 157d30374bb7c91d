// TRANSPOSE(RELU(ADD(TRANSPOSE(x, p), c)), p⁻¹)  =>  RELU(ADD(x, c transposed))
// TRANSPOSE(TRANSPOSE(x, p), q)                  =>  TRANSPOSE(x, p∘q)

#include "core/graph/permutation.h"
#include "core/graph/print.h"
#include "core/rewrite/rule.h"
#include "core/rewrite/transposes/plan.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

Match matchOf(TransposePlan plan)
{
    Match match{.summary = fmt::format("{} fewer", countText(plan.saved, "transpose")), .fidelity = Fidelity::Exact};
    for (const auto& [id, order] : plan.transposes)
        match.nodes.push_back(id);
    for (const auto& [id, moved] : plan.ops) {
        match.nodes.push_back(id);
        if (moved.changesRounding)
            match.fidelity = Fidelity::Rounding;
    }
    if (!plan.ops.empty())
        match.summary += fmt::format(", across {}", countText(std::ssize(plan.ops), "op"));
    match.apply = [plan = std::move(plan)](Rewriter& edit) { applyPlan(edit, plan); };
    return match;
}

/// Names an op that alone keeps this transpose from its inverse.
Outcome explainBarrier(const Graph& graph, NodeId id, const Ints& order)
{
    const NodeId between = graph.soleReader(graph.output(id));
    if (between == noNode || graph.node(between).outputs.size() != 1 ||
        graph.dialect().family(graph.node(between)) == Family::Layer ||
        permutationOf(graph, graph.soleReader(graph.output(between))) != inverse(order) ||
        movedOp(graph, between, order))
        return NoMatch{};
    return Declined{fmt::format("the {} before its inverse depends on the layout", graph.node(between).op)};
}

Outcome matchSinkTransposes(const Graph& graph, NodeId id)
{
    const auto order = permutationOf(graph, id);
    if (!order || isIdentity(*order) || !graph.isUsed(graph.output(id)))
        return NoMatch{};
    auto plan = planTransposes(graph, id, graph.output(id), *order);
    if (!plan)
        plan = planTransposes(graph, id, graph.node(id).inputs.front(), inverse(*order));
    return plan ? matchOf(std::move(*plan)) : explainBarrier(graph, id, *order);
}

} // namespace

Rule sinkTransposes()
{
    return {.name = "sink-transposes",
            .title = "Cancel transposes",
            .family = RuleFamily::Layout,
            .description = "Transposes cancel and merge, moving through the ops between them.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Transpose},
            .match = matchSinkTransposes};
}

} // namespace graft::rules
