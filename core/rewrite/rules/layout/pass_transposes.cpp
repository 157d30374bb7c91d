// RESHAPE(TRANSPOSE(x))          =>  TRANSPOSE(RESHAPE(x)), on its way to another transpose
// a channel shuffle of TRANSPOSE(x)  =>  TRANSPOSE(the same shuffle of x), likewise
// TRANSPOSE(RESHAPE(TRANSPOSE(x)))   =>  RESHAPE(TRANSPOSE(TRANSPOSE(x))), where only the second can pass
// `sink-transposes` then merges the two.

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/transposes/fewest_axes.h"
#include "core/rewrite/transposes/plan.h"

namespace graft::rules {
namespace {

/// Whether a transpose that made this tensor would meet another, through ops that it can pass.
bool meetsTranspose(const Graph& graph, ValueId id, const Ints& permutation, int steps = 4)
{
    return std::ranges::any_of(graph.readers(id), [&](NodeId reader) {
        if (permutationOf(graph, reader))
            return true;
        const auto moved =
            steps > 0 && graph.readers(id).size() == 1 ? movedOp(graph, reader, permutation) : std::nullopt;
        return moved && !moved->keepsResults && std::ranges::any_of(graph.node(reader).outputs, [&](ValueId output) {
                   return meetsTranspose(graph, output, permutation, steps - 1);
               });
    });
}

/// The reshape that is the only reader of a tensor, or `noNode`.
NodeId reshapeAfter(const Graph& graph, ValueId id)
{
    const NodeId reader = graph.soleReader(id);
    return graph.op(reader) && reshapedFrom(graph, graph.output(reader)) == id &&
                   isReshapeTarget(graph.type(graph.output(reader)))
               ? reader
               : noNode;
}

ValueId addReshape(Edit& edit, ValueId id, const Shape& shape)
{
    return edit.add({Kind::Reshape, {id}, {.sizes = shape}}, shape, "reshaped");
}

ValueId addTransposeOf(Edit& edit, ValueId id, const Ints& permutation)
{
    return edit.add({Kind::Transpose, {id}, {.axes = permutation}}, permuted(edit.graph().shape(id), permutation),
                    "transposed");
}

/// A shuffle splits one axis in two, swaps those, and joins them again.
Outcome passShuffle(const Graph& graph, NodeId id, const Ints& order, NodeId split)
{
    const NodeId swap = graph.soleReader(graph.output(split));
    const auto swapped = permutationOf(graph, swap);
    const NodeId join = swapped ? reshapeAfter(graph, graph.output(swap)) : noNode;
    const Shape& shape = graph.shape(graph.output(id));
    if (join == noNode || graph.shape(graph.output(join)) != shape || dynamicCount(shape) > 0 ||
        !graph.type(graph.output(split)).isStatic() || !meetsTranspose(graph, graph.output(join), order))
        return NoMatch{};
    // As [before, groups, members, after], where the first and the last may be missing.
    const auto [sizes, move] = withFewestAxes(graph.shape(graph.output(split)), *swapped);
    const std::size_t at = !move.empty() && move.front() == 0 ? 1 : 0;
    if (sizes.size() < at + 2 || sizes.size() > at + 3 || move[at] != static_cast<std::int64_t>(at) + 1 ||
        move[at + 1] != static_cast<std::int64_t>(at))
        return NoMatch{};
    std::size_t axis = 0;
    for (std::int64_t before = 1;
         axis < shape.size() && (before != (at == 1 ? sizes[0] : 1) || shape[axis] != sizes[at] * sizes[at + 1]);)
        before *= shape[axis++];
    if (axis == shape.size())
        return NoMatch{};

    const ValueId source = graph.node(id).inputs.front();
    const Shape& whole = graph.shape(source);
    const Shape view{staticCount({whole.begin(), whole.begin() + order[axis]}), sizes[at], sizes[at + 1],
                     staticCount({whole.begin() + order[axis] + 1, whole.end()})};
    return Match{{id, split, swap, join}, "through a channel shuffle", [=, result = graph.output(join)](Edit& edit) {
                     const ValueId shuffled =
                         addReshape(edit, addTransposeOf(edit, addReshape(edit, source, view), {0, 2, 1, 3}), whole);
                     edit.redefine(result, {Kind::Transpose, {shuffled}, {.axes = order}});
                 }};
}

Outcome matchPassTransposes(const Graph& graph, NodeId id)
{
    const auto order = permutationOf(graph, id);
    const NodeId reshape = order ? reshapeAfter(graph, graph.output(id)) : noNode;
    if (reshape == noNode || graph.value(graph.output(id)).quantization.isPerAxis() ||
        movesOnlyOnes(graph.shape(graph.node(id).inputs.front()), *order))
        return NoMatch{};
    if (Outcome shuffle = passShuffle(graph, id, *order, reshape); std::holds_alternative<Match>(shuffle))
        return shuffle;

    const ValueId source = graph.node(id).inputs.front();
    const ValueId result = graph.output(reshape);
    // A shuffle's own transpose stays in it, so that others can pass.
    if (const ValueId unsplit = reshapedFrom(graph, source);
        unsplit != noValue && graph.shape(unsplit) == graph.shape(result))
        return NoMatch{};
    const NodeId next = graph.soleReader(result);
    const auto nextOrder = permutationOf(graph, next);
    const auto first = reshapedFirst(graph.shape(source), *order, graph.shape(result));
    // Not every runtime transposes at a higher rank, unless the model does so already.
    if (first && (nextOrder || (graph.type(result).rank() <= 4 && meetsTranspose(graph, result, first->permutation))))
        return Match{{id, reshape}, "through a reshape", [=](Edit& edit) {
                         edit.redefine(
                             result,
                             {Kind::Transpose, {addReshape(edit, source, first->shape)}, {.axes = first->permutation}});
                     }};

    // Read backwards, the second transpose is one that comes before a reshape.
    const auto last =
        nextOrder ? reshapedFirst(graph.shape(graph.output(next)), inverse(*nextOrder), graph.shape(graph.output(id)))
                  : std::nullopt;
    if (!last)
        return NoMatch{};
    return Match{{id, reshape, next}, "two transposes around a reshape", [=, end = graph.output(next)](Edit& edit) {
                     const ValueId moved = addTransposeOf(edit, source, permuted(*order, inverse(last->permutation)));
                     edit.redefine(end, {Kind::Reshape, {moved}, {.sizes = edit.graph().shape(end)}});
                 }};
}

} // namespace

Rule passTransposes()
{
    return {.name = "pass-transposes",
            .title = "Move a transpose past a reshape",
            .family = RuleFamily::Layout,
            .description = "A transpose moves through a reshape or a channel shuffle, to meet another.",
            .roots = {Kind::Transpose},
            .match = matchPassTransposes};
}

} // namespace graft::rules
