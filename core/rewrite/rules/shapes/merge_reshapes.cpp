// RESHAPE(SQUEEZE(EXPAND_DIMS(x)), s)  =>  RESHAPE(x, s)

#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

Outcome matchMergeReshapes(const Graph& graph, NodeId id)
{
    const auto outer = graph.op(id);
    const ValueId middle = outer ? reshapedFrom(graph, graph.output(id)) : noValue;
    const ValueId source = reshapedFrom(graph, middle);
    if (source == noValue)
        return NoMatch{};
    const ValueId result = graph.output(id);
    const std::vector nodes{graph.producer(middle), id};
    if (haveSameShape(graph, source, result) && Edit::canMerge(graph, result, source))
        return Match{nodes, opNames(graph, nodes) + " cancel", [=](Edit& edit) { edit.merge(result, source); }};

    Op merged = *outer;
    merged.operands = {source};
    if (outer->kind != Kind::Reshape) {
        if (!isReshapeTarget(graph.type(result)))
            return Declined{tooDynamicToReshape};
        merged = {Kind::Reshape, {source}, {.sizes = graph.shape(result)}};
    }
    return Match{nodes, fmt::format("{} → {}", opNames(graph, nodes), graph.dialect().opName(Kind::Reshape)),
                 [=](Edit& edit) { edit.modify(id, merged); }};
}

} // namespace

Rule mergeReshapes()
{
    return {.name = "merge-reshapes",
            .title = "Merge reshapes",
            .family = RuleFamily::Shapes,
            .description = "A chain of RESHAPE, SQUEEZE and EXPAND_DIMS becomes one RESHAPE.",
            .roots = reshapeKinds,
            .match = matchMergeReshapes};
}

} // namespace graft::rules
