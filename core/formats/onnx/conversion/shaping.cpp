#include "core/formats/onnx/conversion/shaping.h"

#include "core/formats/onnx/ops/formulas.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include <ranges>

namespace graft::onnx {
namespace {

void requireAxes(const Shape& shape, std::size_t count)
{
    if (shape.size() < count)
        fail("one of its inputs has too few dimensions");
}

} // namespace

void requireListable(std::int64_t size)
{
    constexpr std::int64_t longest = 1 << 20;
    if (size > longest)
        fail("one of its axes is longer than Graft's limit of {} for it", longest);
}

const Shape& shapeOf(const Draft& draft, ValueId id)
{
    if (!draft.type(id).ranked)
        throw RankUnknown();
    return draft.type(id).shape;
}

const Shape& staticShapeOf(const Draft& draft, ValueId id, std::size_t first)
{
    const Shape& shape = shapeOf(draft, id);
    if (contains(std::span(shape).subspan(std::min(first, shape.size())), dynamicSize))
        fail("its TFLite form needs static sizes. Pin the sizes of the inputs first");
    return shape;
}

ValueId scalarOf(Draft& draft, DType dtype, double number)
{
    if (dtype == DType::Float32)
        return draft.scalar(static_cast<float>(number));
    return draft.add({.type = {dtype}, .data = storedAs(dtype, {static_cast<std::int64_t>(number)})});
}

ValueId settled(Draft& draft, ValueId list)
{
    const auto numbers = draft.value(list).isConstant() ? std::nullopt : draft.knownInts(list);
    return numbers ? draft.add(int32Constant("", draft.type(list).shape, *numbers)) : list;
}

ValueId sizesOf(Draft& draft, ValueId id, std::size_t first, std::size_t count)
{
    requireAxes(shapeOf(draft, id), first + count);
    const auto sizes = std::span(shapeOf(draft, id)).subspan(first, count);
    if (!contains(sizes, dynamicSize))
        return draft.ints({sizes.begin(), sizes.end()});
    const ValueId all =
        draft.op("SHAPE", {id}, {{"out_type", tflite::enumerator("TensorType", "INT32")}}, DType::Int32);
    return sliced(draft, all, 0, static_cast<std::int64_t>(first), static_cast<std::int64_t>(count));
}

ValueId joined(Draft& draft, const Tensors& parts, std::size_t axis)
{
    return parts.size() == 1 ? parts.front()
                             : draft.op("CONCATENATION", parts, {{"axis", static_cast<std::int64_t>(axis)}});
}

ValueId joinedLists(Draft& draft, Tensors lists)
{
    std::erase_if(lists, [&](ValueId list) { return contains(draft.type(list).shape, 0); });
    return lists.empty() ? draft.ints({}) : settled(draft, joined(draft, lists, 0));
}

ValueId reshapedTo(Draft& draft, ValueId id, ValueId sizes)
{
    const auto numbers = draft.knownInts(sizes);
    return numbers ? draft.reshaped(id, *numbers) : draft.op("RESHAPE", {id, sizes});
}

ValueId withAxes(Draft& draft, ValueId id, const Ints& axes)
{
    Shape shape = shapeOf(draft, id);
    for (const std::int64_t axis : axes) {
        requireAxes(shape, static_cast<std::size_t>(axis));
        shape.insert(shape.begin() + axis, 1);
        if (dynamicCount(shape) > 1)
            id = draft.op("EXPAND_DIMS", {id, draft.ints({axis})});
    }
    return axes.empty() || dynamicCount(shape) > 1 ? id : draft.reshaped(id, shape);
}

ValueId withoutAxes(Draft& draft, ValueId id, const Ints& axes)
{
    if (axes.empty())
        return id;
    Shape shape = shapeOf(draft, id);
    requireAxes(shape, static_cast<std::size_t>(axes.back()) + 1);
    for (const std::int64_t axis : axes | std::views::reverse)
        shape.erase(shape.begin() + axis);
    return dynamicCount(shape) > 1 ? draft.op("SQUEEZE", {id}, {{"squeeze_dims", axes}}) : draft.reshaped(id, shape);
}

ValueId alongAxis(Draft& draft, ValueId list, std::size_t axis, std::size_t rank)
{
    Shape shape(rank - axis, 1);
    shape.front() = elementCount(shapeOf(draft, list)).value_or(dynamicSize);
    return shape == shapeOf(draft, list) ? list : draft.reshaped(list, shape);
}

ValueId sliced(Draft& draft, ValueId id, std::size_t axis, std::int64_t first, std::int64_t count)
{
    Shape sizes = shapeOf(draft, id);
    requireAxes(sizes, axis + 1);
    const std::int64_t whole = std::exchange(sizes[axis], count);
    if (first == 0 && count == whole)
        return id;
    if (first < 0 || count < 0 || (whole >= 0 && first + count > whole))
        fail("one of its inputs is too short along axis {}", axis);
    // Rows of weights stay weights, and stay where they are.
    if (const Value& weights = draft.value(id); axis == 0 && weights.isConstant() && weights.quantization.empty()) {
        const std::size_t row = weights.data->size() / static_cast<std::size_t>(whole);
        return draft.add({.type = {weights.type.dtype, sizes},
                          .data = weights.data->slice(static_cast<std::size_t>(first) * row,
                                                      static_cast<std::size_t>(count) * row)});
    }
    Ints starts(sizes.size());
    starts[axis] = first;
    return draft.op("SLICE", {id, draft.ints(starts), draft.ints(sizes)});
}

ValueId padded(Draft& draft, ValueId id, const Ints& amounts, ValueId border)
{
    Ints added = amounts;
    std::ranges::replace_if(
        added, [](std::int64_t amount) { return amount < 0; }, 0);
    if (std::ranges::count(added, 0) != std::ssize(added)) {
        const ValueId pairs = draft.add(int32Constant("", {std::ssize(added) / 2, 2}, added));
        id = border == noValue ? draft.op("PAD", {id, pairs}) : draft.op("PADV2", {id, pairs, border});
    }
    for (std::size_t axis = 0; 2 * axis < amounts.size(); ++axis) {
        const std::int64_t before = added[2 * axis] - amounts[2 * axis];
        const std::int64_t after = added[2 * axis + 1] - amounts[2 * axis + 1];
        if (before == 0 && after == 0)
            continue;
        const Shape& shape = shapeOf(draft, id);
        Ints starts(shape.size());
        Ints ends(shape.size());
        std::tie(starts[axis], ends[axis]) = std::pair(before, -after);
        const std::int64_t open = (std::int64_t{1} << shape.size()) - 1 - (after > 0 ? std::int64_t{1} << axis : 0);
        id = shape[axis] >= 0 ? sliced(draft, id, axis, before, shape[axis] - before - after)
                              : draft.op("STRIDED_SLICE",
                                         {id, draft.ints(starts), draft.ints(ends), draft.ints(Ints(shape.size(), 1))},
                                         {{"end_mask", open}});
    }
    return id;
}

ValueId gathered(Draft& draft, ValueId id, std::size_t axis, const Ints& indices)
{
    if (shapeOf(draft, id).at(axis) == std::ssize(indices) && isIdentity(indices))
        return id;
    return draft.op("GATHER", {id, draft.ints(indices)}, {{"axis", static_cast<std::int64_t>(axis)}});
}

ValueId broadcastTo(Draft& draft, ValueId id, ValueId sizes)
{
    return draft.knownInts(sizes) == shapeOf(draft, id) ? id : draft.op("BROADCAST_TO", {id, sizes});
}

ValueId positionsAlong(Draft& draft, ValueId id, std::size_t axis)
{
    return draft.op("RANGE", {scalarOf(draft, DType::Int32, 0), draft.reshaped(sizesOf(draft, id, axis), {}),
                              scalarOf(draft, DType::Int32, 1)});
}

ValueId diagonalsOf(Draft& draft, ValueId id)
{
    const std::size_t rank = shapeOf(draft, id).size();
    return draft.op("SUB",
                    {positionsAlong(draft, id, rank - 1), withAxes(draft, positionsAlong(draft, id, rank - 2), {1})});
}

Ints movingLast(std::size_t axis, std::size_t rank)
{
    Ints order = identityPermutation(rank);
    requireAxes(order, axis + 1);
    std::rotate(order.begin() + static_cast<std::ptrdiff_t>(axis),
                order.begin() + static_cast<std::ptrdiff_t>(axis) + 1, order.end());
    return order;
}

ValueId withAxisLast(Draft& draft, ValueId id, std::size_t axis, const std::function<ValueId(ValueId)>& run)
{
    const Ints order = movingLast(axis, shapeOf(draft, id).size());
    return isIdentity(order) ? run(id) : draft.transposed(run(draft.transposed(id, order)), inverse(order));
}

} // namespace graft::onnx
