// Ops that reshape, join or make tensors.

#include "core/formats/tflite/ops/inference/call.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::tflite::inference {
namespace {

Results reshape(const Call& call)
{
    const bool hasList = call.inputs.size() > 1 && call.input(1).shape.value_or(Shape{0}).size() == 1;
    const Ints target = hasList ? call.numbers(1) : call.node.attributes.ints("new_shape");
    Shape shape = asShape(target);
    const std::int64_t count = elementCount(call.input(0).shape.value_or(Shape{dynamicSize})).value_or(dynamicSize);
    const std::int64_t given = staticCount(shape);
    if (count >= 0 && (dynamicCount(shape) == 0 ? count != given : given != 0 && count % given != 0))
        fail("{} cannot be reshaped to {}", shapeText(call.shape(0)), shapeText(shape));
    if (count >= 0 && dynamicCount(shape) == 1 && given > 0)
        std::ranges::replace(shape, dynamicSize, count / given);
    return {{shape, call.input(0).numbers}};
}

Results squeeze(const Call& call)
{
    const Shape& input = call.shape(0);
    std::vector<std::size_t> axes;
    for (const std::int64_t axis : call.node.attributes.ints("squeeze_dims"))
        unified(input[axes.emplace_back(axisIn(axis, input.size()))], 1);
    if (axes.empty() && dynamicCount(input) > 0)
        throw RankUnknown();
    Shape shape;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (axes.empty() ? input[axis] != 1 : !contains(axes, axis))
            shape.push_back(input[axis]);
    }
    return {{shape, call.input(0).numbers}};
}

Shape withAxis(Shape shape, std::size_t axis, std::int64_t size)
{
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), size);
    return shape;
}

Results expandDims(const Call& call)
{
    return {{withAxis(call.shape(0), call.axis(1, call.shape(0).size() + 1), 1), call.input(0).numbers}};
}

Results transpose(const Call& call)
{
    Ints order = call.known(1);
    const Shape input = call.shape(0, order.size());
    for (std::int64_t& axis : order)
        axis = static_cast<std::int64_t>(axisIn(axis, input.size()));
    if (!std::ranges::is_permutation(order, identityPermutation(order.size())))
        fail("{} is not a permutation", attributeText(order));
    return {{permuted(input, order)}};
}

/// The rank of the inputs, which all have the same.
std::size_t commonRank(const Call& call)
{
    const auto ranked =
        std::ranges::find_if(call.inputs, [](const Inferred& input) { return input.shape.has_value(); });
    if (ranked == call.inputs.end())
        throw RankUnknown();
    return ranked->shape->size();
}

/// The elements of all inputs in a row, as joining along the first axis leaves them.
std::optional<Ints> joinedNumbers(const Call& call)
{
    if (std::ranges::none_of(call.inputs, [](const Inferred& input) { return input.numbers.has_value(); }))
        return std::nullopt;
    Ints numbers;
    try {
        for (std::size_t slot = 0; slot < call.inputs.size(); ++slot)
            append(numbers, call.numbers(slot));
    } catch (const RankUnknown&) {
        return std::nullopt;
    }
    return numbers;
}

Results concatenation(const Call& call)
{
    Shape shape(commonRank(call), dynamicSize);
    const std::size_t axis = axisIn(call.option("axis"), shape.size());
    std::int64_t total = 0;
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
        Shape part = call.shape(slot, shape.size());
        const std::int64_t size = std::exchange(part[axis], dynamicSize);
        total = grown(total, size < 0 ? unknownNumber : size);
        shape = unified(shape, part);
    }
    shape[axis] = total;
    return {{shape, axis == 0 ? joinedNumbers(call) : std::nullopt}};
}

Results pack(const Call& call)
{
    Shape shape(commonRank(call), dynamicSize);
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot)
        shape = unified(shape, call.shape(slot, shape.size()));
    const std::size_t axis = axisIn(call.option("axis"), shape.size() + 1);
    return {{withAxis(shape, axis, std::ssize(call.inputs)), axis == 0 ? joinedNumbers(call) : std::nullopt}};
}

Results pad(const Call& call)
{
    Shape shape = call.input(0).shape ? call.shape(0) : Shape(call.numbers(1).size() / 2, dynamicSize);
    const Ints amounts = call.numbers(1, 2 * shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = grown(grown(shape[axis], amounts[2 * axis]), amounts[2 * axis + 1]);
    return {{shape}};
}

Results tile(const Call& call)
{
    Shape shape = call.shape(0);
    std::ranges::transform(shape, call.numbers(1, shape.size()), shape.begin(), times);
    return {{shape}};
}

Results broadcastTo(const Call& call)
{
    const Shape target = asShape(call.numbers(1));
    return {{unified(broadcast(call.input(0).shape.value_or(Shape{}), target), target)}};
}

Results shapeOf(const Call& call)
{
    if (!call.input(0).shape)
        return {{Shape{dynamicSize}}};
    Ints sizes = call.shape(0);
    std::ranges::replace(sizes, dynamicSize, unknownNumber);
    return {{Shape{std::ssize(sizes)}, sizes}};
}

Results rankOf(const Call& call)
{
    return {{Shape{}, Ints{call.input(0).shape ? std::ssize(call.shape(0)) : unknownNumber}}};
}

Results range(const Call& call)
{
    constexpr std::int64_t longestListed = 64;
    const Ints bounds{call.numbers(0, 1).front(), call.numbers(1, 1).front(), call.numbers(2, 1).front()};
    const auto [start, limit, step] = std::tuple(bounds[0], bounds[1], bounds[2]);
    if (contains(bounds, unknownNumber) || step == 0)
        return {{Shape{dynamicSize}}};
    const std::int64_t count = std::max<std::int64_t>((limit - start + step + (step > 0 ? -1 : 1)) / step, 0);
    Ints numbers;
    for (std::int64_t index = 0; index < std::min(count, longestListed); ++index)
        numbers.push_back(start + index * step);
    return {{Shape{count}, numbers}};
}

Results oneHot(const Call& call)
{
    const Shape& indices = call.shape(0);
    return {{withAxis(indices, axisIn(call.option("axis"), indices.size() + 1), asShape(call.numbers(1, 1)).front())}};
}

template <std::size_t Slot>
Results shapedBy(const Call& call)
{
    return {{asShape(call.numbers(Slot))}};
}

Results where(const Call& call)
{
    return {{Shape{dynamicSize, call.input(0).shape ? std::ssize(call.shape(0)) : dynamicSize}}};
}

} // namespace

std::vector<Formula> movementFormulas()
{
    return {
        {"RESHAPE", reshape},
        {"SQUEEZE", squeeze},
        {"EXPAND_DIMS", expandDims},
        {"TRANSPOSE", transpose},
        {"CONCATENATION", concatenation},
        {"PACK", pack},
        {"PAD PADV2 MIRROR_PAD", pad},
        {"TILE", tile},
        {"BROADCAST_TO", broadcastTo},
        {"SHAPE", shapeOf},
        {"RANK", rankOf},
        {"RANGE", range},
        {"ONE_HOT", oneHot},
        {"FILL", shapedBy<0>},
        {"SPARSE_TO_DENSE", shapedBy<1>},
        {"SCATTER_ND", shapedBy<2>},
        {"WHERE", where},
    };
}

} // namespace graft::tflite::inference
