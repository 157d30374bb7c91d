// Slice(Slice(x, along one axis), along another)  =>  Slice(x, along both)

#include "core/formats/onnx/format.h"
#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

bool takesWholeAxis(const Params& slice, std::size_t axis)
{
    return (((slice.beginMask & slice.endMask) >> axis) & 1) != 0 && slice.strides[axis] == 1;
}

Outcome matchMergeSlices(const Graph& graph, NodeId id)
{
    auto outer = onnx::opsetOf(graph) == 0 ? std::nullopt : graph.op(id);
    const auto inner = outer ? graph.producerOp(outer->operands.front(), Kind::StridedSlice) : std::nullopt;
    if (!inner || inner->params.begin.size() != outer->params.begin.size())
        return NoMatch{};
    Params& both = outer->params;
    for (std::size_t axis = 0; axis < both.begin.size(); ++axis) {
        if (takesWholeAxis(inner->params, axis))
            continue;
        if (!takesWholeAxis(both, axis))
            return Declined{fmt::format("both cut axis {}", axis)};
        for (const auto list : {&Params::begin, &Params::end, &Params::strides})
            (both.*list)[axis] = (inner->params.*list)[axis];
    }
    both.beginMask &= inner->params.beginMask;
    both.endMask &= inner->params.endMask;
    const NodeId first = graph.producer(std::exchange(outer->operands.front(), inner->operands.front()));
    return Match{{first, id}, "two slices → one", [=](Edit& edit) { edit.modify(id, *outer); }};
}

} // namespace

Rule mergeSlices()
{
    return {.name = "merge-slices",
            .title = "Merge slices",
            .family = RuleFamily::Shapes,
            .description = "In an ONNX model, two slices in a row along different axes become one.",
            .roots = {Kind::StridedSlice},
            .match = matchMergeSlices};
}

} // namespace graft::rules
