// RESIZE_NEAREST_NEIGHBOR(RESIZE_NEAREST_NEIGHBOR(x)), each by whole factors  =>  one

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

bool repeatsPixels(const Graph& graph, const Op& resize)
{
    const Shape& input = graph.shape(resize.operands.front());
    const auto isWhole = [&](std::size_t axis) {
        const std::int64_t size = input[axis + 1];
        const std::int64_t enlarged = resize.params.sizes[axis];
        return size > 0 && enlarged >= size && enlarged % size == 0 &&
               (resize.params.halfPixelCenters || cornersAreExact(size, enlarged));
    };
    return input.size() == 4 && !resize.params.alignCorners && isWhole(0) && isWhole(1) &&
           sameEncoding(graph.value(resize.operands.front()), graph.value(resize.origin->outputs.front()));
}

Outcome matchMergeResizes(const Graph& graph, NodeId id)
{
    auto outer = graph.op(id);
    const ValueId middle = outer ? outer->operands.front() : noValue;
    const auto inner = graph.producerOp(middle, Kind::ResizeNearest);
    if (!inner)
        return NoMatch{};
    if (!repeatsPixels(graph, *inner) || !repeatsPixels(graph, *outer))
        return Declined{"one of the two does more than repeat each pixel"};
    if (graph.soleReader(middle) != id)
        return Declined{"something else uses the first result"};
    const Shape& input = graph.shape(inner->operands.front());
    outer->operands = inner->operands;
    outer->params.halfPixelCenters =
        !cornersAreExact(input[1], outer->params.sizes[0]) || !cornersAreExact(input[2], outer->params.sizes[1]);
    return Match{{graph.producer(middle), id},
                 "two resizes → one to " + shapeText(outer->params.sizes),
                 [id, merged = *outer](Edit& edit) { edit.modify(id, merged); }};
}

} // namespace

Rule mergeResizes()
{
    return {.name = "merge-resizes",
            .title = "Merge resizes",
            .family = RuleFamily::Upsampling,
            .description = "Two nearest-neighbour resizes by whole factors become one.",
            .roots = {Kind::ResizeNearest},
            .match = matchMergeResizes};
}

} // namespace graft::rules
