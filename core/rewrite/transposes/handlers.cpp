#include "core/rewrite/transposes/handlers.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/rewrite/patterns.h"
#include "core/rewrite/rewriter.h"

#include <map>

namespace graft {
namespace {

/// Old axis `i` is new axis `permutation[i]`.
struct Move {
    const Graph& graph;
    const Ints& permutation;
    MovedOp result;

    Params& params() { return result.op.params; }
    const Value& input() const { return graph.value(result.op.operands.front()); }

    void moveAxes()
    {
        for (std::int64_t& axis : params().axes)
            axis = permutation[axis];
        sortUnique(params().axes);
    }

    void moveLists(std::initializer_list<Ints Params::*> lists)
    {
        for (const auto list : lists)
            params().*list = permuted(params().*list, inverse(permutation));
    }

    void moveMask(std::int64_t& mask) const
    {
        const std::int64_t old = std::exchange(mask, 0);
        for (std::size_t axis = 0; axis < permutation.size(); ++axis)
            mask |= ((old >> axis) & 1) << permutation[axis];
    }

    /// False if the axes that remain would come out in another order.
    bool drop(const Ints& axes)
    {
        Ints remaining;
        for (std::int64_t axis = 0; axis < std::ssize(permutation); ++axis) {
            if (!contains(axes, axis))
                remaining.push_back(permutation[axis]);
        }
        result.keepsResults = true;
        return std::ranges::is_sorted(remaining);
    }
};

bool alongOneAxis(Move& move)
{
    move.moveAxes();
    return true;
}

bool pad(Move& move)
{
    move.moveLists({&Params::begin, &Params::end});
    return true;
}

bool slice(Move& move)
{
    move.moveLists({&Params::begin, &Params::sizes});
    return true;
}

bool stridedSlice(Move& move)
{
    Params& params = move.params();
    Ints shrunk;
    for (std::int64_t axis = 0; axis < std::ssize(move.permutation); ++axis) {
        if (((params.shrinkMask >> axis) & 1) != 0)
            shrunk.push_back(axis);
    }
    move.moveLists({&Params::begin, &Params::end, &Params::strides});
    for (std::int64_t* mask : {&params.beginMask, &params.endMask, &params.shrinkMask})
        move.moveMask(*mask);
    return shrunk.empty() || move.drop(shrunk);
}

bool squeeze(Move& move)
{
    const Ints axes = move.params().axes;
    move.moveAxes();
    return !axes.empty() && move.drop(axes);
}

bool reduce(Move& move)
{
    const Params old = move.params();
    move.moveAxes();
    const Value& input = move.input();
    if (isFloat(input.type.dtype)) {
        move.result.changesRounding = old.reduction != Reduction::Other;
    } else if (!input.quantization.empty()) {
        // A quantized product rounds at each step, and the mean over height and width has a kernel of its own.
        const Ints spatial{1, 2};
        const bool switchesKernel =
            old.keepDims && move.permutation.size() == 4 && (old.axes == spatial) != (move.params().axes == spatial);
        if (old.reduction == Reduction::Product || (old.reduction == Reduction::Mean && switchesKernel))
            return false;
    }
    return old.keepDims || move.drop(old.axes);
}

using Handler = bool (*)(Move&);

const std::map<Kind, Handler>& handlers()
{
    static const auto table = [] {
        std::map<Kind, Handler> all{
            {Kind::Concat, alongOneAxis}, {Kind::Split, alongOneAxis},        {Kind::Pad, pad},
            {Kind::Slice, slice},         {Kind::StridedSlice, stridedSlice}, {Kind::Squeeze, squeeze},
            {Kind::Reduce, reduce}};
        for (const Kind kind : elementwiseKinds())
            all[kind] = [](Move&) { return true; };
        return all;
    }();
    return table;
}

} // namespace

OperandMove operandMove(const Graph& graph, const Op& op, ValueId operand, std::size_t rank)
{
    const TensorType& type = graph.type(operand);
    const bool isScalar = type.ranked && type.rank() <= rank && elementCount(type.shape) == 1;
    if (isScalar && contains(elementwiseKinds(), op.kind) && (type.rank() < rank || constantOf(graph, operand)))
        return OperandMove::Unchanged;
    return isMovableConstant(graph, operand) && type.rank() <= rank ? OperandMove::Weights : OperandMove::Tensor;
}

std::optional<MovedOp> movedOp(const Graph& graph, NodeId id, const Ints& permutation)
{
    const auto handler = graph.has(id) ? handlers().find(graph.node(id).kind) : handlers().end();
    auto op = handler == handlers().end() ? std::nullopt : graph.guardedOp(id);
    if (!op)
        return std::nullopt;
    const std::size_t rank = permutation.size();
    const auto canTranspose = [&](ValueId value) {
        return graph.type(value).rank() == rank && graph.dialect().hasKernel(Kind::Transpose, graph.type(value).dtype);
    };
    bool readsTensor = false;
    for (const ValueId operand : op->operands) {
        const OperandMove how = operandMove(graph, *op, operand, rank);
        if (how == OperandMove::Tensor && (!canTranspose(operand) || storedWeights(graph, operand) != noValue))
            return std::nullopt;
        readsTensor = readsTensor || how == OperandMove::Tensor;
    }
    Move move{graph, permutation, {std::move(*op)}};
    if (!readsTensor || !handler->second(move) ||
        (!move.result.keepsResults && !std::ranges::all_of(graph.node(id).outputs, canTranspose)))
        return std::nullopt;
    return std::move(move.result);
}

} // namespace graft
