#pragma once

#include "core/rewrite/rule.h"

namespace graft::test {

/// A rule that turns one activation into another, and claims that nothing changes.
inline Rule swapping(Kind from, Kind to, Fidelity fidelity = Fidelity::Exact)
{
    return {
        .name = "swap", .fidelity = fidelity, .roots = {from}, .match = [to](const Graph& graph, NodeId id) -> Outcome {
            const ValueId result = graph.output(id);
            const Op replacement{to, graph.node(id).inputs};
            return Match{{id}, "swap", [=](Edit& edit) { edit.redefine(result, replacement); }};
        }};
}

} // namespace graft::test
