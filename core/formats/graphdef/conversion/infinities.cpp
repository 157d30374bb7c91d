#include "core/formats/graphdef/conversion/conversion.h"

#include "core/graph/constant.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::graphdef {
namespace {

bool isLargestFloat(float number)
{
    return std::abs(number) == std::numeric_limits<float>::max();
}

/// The element of an operand that broadcasting puts at an index of the result.
float broadcastAt(const Constant& operand, const Shape& shape, std::size_t index)
{
    const Shape own = withRank(operand.shape(), shape.size());
    std::size_t position = 0;
    std::size_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; index /= static_cast<std::size_t>(shape[axis])) {
        position += stride * (index % static_cast<std::size_t>(own[axis]));
        stride *= static_cast<std::size_t>(own[axis]);
    }
    return static_cast<float>(operand.real(position));
}

/// One element of the result of an op, without the clamp. NaN for an op that is not plain arithmetic.
float unclamped(const Node& node, const std::vector<Constant>& operands, const Shape& shape, std::size_t index)
{
    const auto at = [&](std::size_t slot) { return broadcastAt(operands.at(slot), shape, index); };
    if (node.op == "Reciprocal" && operands.size() == 1)
        return 1 / at(0);
    switch (operands.size() == 2 ? node.kind : Kind::Opaque) {
    case Kind::Add:
        return at(0) + at(1);
    case Kind::Sub:
        return at(0) - at(1);
    case Kind::Mul:
        return at(0) * at(1);
    case Kind::Div:
        return at(0) / at(1);
    default:
        return NAN;
    }
}

bool onlyPicksElements(const Node& node)
{
    using enum Kind;
    return contains(std::array{Identity, Reshape, Squeeze, ExpandDims, Transpose, BroadcastTo, Tile, Pack, Concat,
                               Split, Slice, StridedSlice, Gather, Pad, Minimum, Maximum},
                    node.kind) ||
           contains(wordsOf("Fill Neg Abs Select SelectV2 Unpack"), node.op);
}

} // namespace

Sample withTensorFlowInfinities(const Graph& graph, Sample results)
{
    if (onlyPicksElements(graph.node(graph.order().back())))
        return results;
    const Node& node = graph.node(graph.order().back());
    for (Tensor& result : results) {
        std::vector<float> numbers =
            result.dtype == DType::Float32 ? Constant::of(result).value().reals() : std::vector<float>();
        if (std::ranges::none_of(numbers, isLargestFloat))
            continue;
        std::vector<Constant> operands;
        for (const ValueId input : node.inputs) {
            if (const auto constant = constantOf(graph, input))
                operands.push_back(*constant);
        }
        for (std::size_t index = 0; index < numbers.size(); ++index) {
            if (!isLargestFloat(numbers[index]))
                continue;
            numbers[index] = unclamped(node, operands, result.shape, index);
            if (std::isnan(numbers[index]))
                fail("TensorFlow may give infinity or NaN there, and LiteRT does not");
        }
        result.data = Buffer::of(std::move(numbers));
    }
    return results;
}

} // namespace graft::graphdef
