// STRIDED_SLICE([1,1,H,W], [:, 0, :, :])  =>  RESHAPE([1,H,W])

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

Outcome matchSliceToReshape(const Graph& graph, NodeId id)
{
    const auto op = graph.op(id);
    if (!op || op->params.shrinkMask == 0 ||
        std::ranges::any_of(op->params.strides, [](std::int64_t stride) { return stride < 0; }))
        return NoMatch{};
    const ValueId input = op->operands.front();
    const ValueId result = graph.output(id);
    const Shape& target = graph.shape(result);
    if (!graph.type(input).isStatic() || !graph.type(result).isStatic() || target.empty() ||
        elementCount(graph.shape(input)) != elementCount(target) || !isReshapeTarget(graph.type(result)) ||
        !sameEncoding(graph.value(input), graph.value(result)) ||
        !graph.dialect().hasKernel(Kind::Reshape, graph.type(input).dtype))
        return NoMatch{};
    return Match{
        {id}, fmt::format("{} → {}", graph.node(id).op, graph.dialect().opName(Kind::Reshape)), [=](Edit& edit) {
            edit.redefine(result, {Kind::Reshape, {input}, {.sizes = target}});
        }};
}

} // namespace

Rule sliceToReshape()
{
    return {.name = "slice-to-reshape",
            .title = "A slice becomes a reshape",
            .family = RuleFamily::Shapes,
            .description = "A STRIDED_SLICE that only drops axes of size 1 becomes a RESHAPE, which costs no time.",
            .roots = {Kind::StridedSlice},
            .match = matchSliceToReshape};
}

} // namespace graft::rules
