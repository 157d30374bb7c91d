// RESHAPE(x, shape of x), PAD(x, 0), ADD(x, 0), MUL(x, 1), a slice of all of x, and their like  =>  x

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

bool allAre(const Ints& numbers, std::int64_t wanted)
{
    return std::ranges::count(numbers, wanted) == std::ssize(numbers);
}

/// The other operand of an arithmetic op whose constant changes nothing.
ValueId besideNeutral(const Graph& graph, const Op& op)
{
    const double neutral = op.kind == Kind::Add || op.kind == Kind::Sub ? 0 : 1;
    const bool commutes = op.kind == Kind::Add || op.kind == Kind::Mul;
    for (const std::size_t side : {1, 0}) {
        const ValueId other = op.operands[1 - side];
        // Quantized arithmetic rescales on the way, and may round.
        const bool isPlain = isFloat(graph.type(other).dtype) || graph.value(other).quantization.empty();
        if ((side == 1 || commutes) && isPlain && scalarBeside(graph, op.operands[side], other) == neutral)
            return other;
    }
    return noValue;
}

bool slicesWhole(const Op& op, const Shape& shape)
{
    const Params& params = op.params;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto isSet = [&](std::int64_t mask) { return ((mask >> axis) & 1) != 0; };
        const bool isStatic = shape[axis] >= 0;
        const bool reachesEnd = op.kind == Kind::Slice
                                    ? params.sizes[axis] == -1 || (isStatic && params.sizes[axis] == shape[axis])
                                    : isSet(params.endMask) || (isStatic && params.end[axis] >= shape[axis]);
        if (!reachesEnd || (params.begin[axis] != 0 && (op.kind == Kind::Slice || !isSet(params.beginMask))))
            return false;
    }
    return params.shrinkMask == 0 && allAre(params.strides, 1);
}

bool passesInputThrough(const Graph& graph, const Op& op, ValueId result)
{
    const ValueId input = op.operands.front();
    const Params& params = op.params;
    switch (op.kind) {
    case Kind::Reshape:
    case Kind::Squeeze:
        return haveSameShape(graph, input, result);
    case Kind::Transpose:
        return isIdentity(params.axes);
    case Kind::Pad:
        return allAre(params.begin, 0) && allAre(params.end, 0);
    case Kind::Slice:
    case Kind::StridedSlice:
        return slicesWhole(op, graph.shape(input));
    case Kind::Concat:
        return op.operands.size() == 1;
    case Kind::Split:
        return op.origin->outputs.size() == 1;
    case Kind::Tile:
        return allAre(params.sizes, 1);
    case Kind::BroadcastTo:
    case Kind::ResizeNearest:
        return graph.type(input).isStatic() && graph.type(input) == graph.type(result);
    case Kind::Reduce:
        return graph.type(input).isStatic() && graph.type(input) == graph.type(result) &&
               graph.value(input).quantization.empty();
    default:
        // An Identity, or a CAST or a QUANTIZE to the type that its input has.
        return true;
    }
}

Outcome matchRemoveNoOps(const Graph& graph, NodeId id)
{
    const auto op = graph.op(id);
    if (!op)
        return NoMatch{};
    const ValueId result = graph.output(id);
    ValueId input = noValue;
    if (contains(std::array{Kind::Add, Kind::Sub, Kind::Mul, Kind::Div}, op->kind))
        input = besideNeutral(graph, *op);
    else if (passesInputThrough(graph, *op, result))
        input = op->operands.front();
    // An op between two ends of the graph has a job after all: it gives the tensor its second name.
    if (input == noValue || !sameEncoding(graph.value(input), graph.value(result)) ||
        !Edit::canMerge(graph, result, input))
        return NoMatch{};
    return Match{{id}, graph.node(id).op + " does nothing", [=](Edit& edit) { edit.merge(result, input); }};
}

} // namespace

Rule removeNoOps()
{
    using enum Kind;
    return {.name = "remove-no-ops",
            .title = "Remove ops that do nothing",
            .family = RuleFamily::Cleanup,
            .description = "An op that returns its input as it is goes.",
            .roots = {Identity, Reshape, Squeeze, Transpose, Pad, Slice, StridedSlice, Concat, Split, Tile, BroadcastTo,
                      ResizeNearest, Reduce, Cast, Quantize, Add, Sub, Mul, Div},
            .match = matchRemoveNoOps};
}

} // namespace graft::rules
