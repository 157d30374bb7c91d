// TRANSPOSE([1,1,1,C], [0,3,1,2])  =>  RESHAPE([1,C,1,1])

#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/plan.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

Outcome matchTransposeToReshape(const Graph& graph, NodeId id)
{
    const auto op = graph.op(id);
    if (!op || isIdentity(op->params.axes))
        return NoMatch{};
    const ValueId input = op->operands.front();
    const ValueId result = graph.output(id);
    if (!movesOnlyOnes(graph.shape(input), op->params.axes) || !sameEncoding(graph.value(input), graph.value(result)) ||
        !graph.dialect().hasKernel(Kind::Reshape, graph.type(input).dtype))
        return NoMatch{};
    const Shape target = permuted(graph.shape(input), op->params.axes);
    if (!isReshapeTarget({.shape = target}))
        return Declined{tooDynamicToReshape};
    return Match{
        {id}, fmt::format("{} → {}", graph.node(id).op, graph.dialect().opName(Kind::Reshape)), [=](Edit& edit) {
            edit.redefine(result, {Kind::Reshape, {input}, {.sizes = target}});
        }};
}

} // namespace

Rule transposeToReshape()
{
    return {.name = "transpose-to-reshape",
            .title = "A transpose becomes a reshape",
            .family = RuleFamily::Layout,
            .description = "A TRANSPOSE that moves only axes of size 1 becomes a RESHAPE.",
            .roots = {Kind::Transpose},
            .match = matchTransposeToReshape};
}

} // namespace graft::rules
