// Ops that take parts of a tensor.

#include "core/formats/tflite/ops/inference/call.h"
#include "core/graph/lists.h"

#include <bit>
#include <numeric>

namespace graft::tflite::inference {
namespace {

/// Evenly spaced elements of the first input, if it is a known list.
std::optional<Ints> pickedNumbers(const Call& call, std::int64_t first, std::int64_t count, std::int64_t step)
{
    const auto& list = call.input(0).numbers;
    if (!list || call.shape(0).size() != 1 || count < 0 || first == unknownNumber)
        return std::nullopt;
    Ints picked;
    for (std::int64_t at = first; std::ssize(picked) < count && at >= 0 && at < std::ssize(*list); at += step)
        picked.push_back((*list)[at]);
    return picked;
}

Results slice(const Call& call)
{
    Shape shape = call.input(0).shape ? call.shape(0) : Shape(call.numbers(2).size(), dynamicSize);
    const Ints begin = call.numbers(1, shape.size());
    const Ints sizes = call.numbers(2, shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t rest = begin[axis] == unknownNumber ? dynamicSize : grown(shape[axis], -begin[axis]);
        if (rest >= 0 && sizes[axis] > rest)
            fail("it takes {} from a size of {}", sizes[axis], rest);
        shape[axis] = sizes[axis] == -1 ? rest : std::max(sizes[axis], dynamicSize);
    }
    return {{shape, shape.size() == 1 ? pickedNumbers(call, begin[0], shape[0], 1) : std::nullopt}};
}

/// An absent bound is the end of the axis.
Stride strideOver(std::int64_t size, std::optional<std::int64_t> begin, std::optional<std::int64_t> end,
                  std::int64_t step)
{
    if (step == 0)
        fail("a stride is zero");
    if (size < 0 || begin == unknownNumber || end == unknownNumber || step == unknownNumber)
        return {};
    const std::int64_t low = step > 0 ? 0 : -1;
    const auto placed = [&](std::int64_t at) { return std::clamp(at < 0 ? at + size : at, low, low + size); };
    const std::int64_t first = begin ? placed(*begin) : (step > 0 ? 0 : size - 1);
    const std::int64_t last = end ? placed(*end) : (step > 0 ? size : -1);
    return {first, std::max<std::int64_t>((last - first + step + (step > 0 ? -1 : 1)) / step, 0), step};
}

/// Also gives the stride over each axis of the input.
Results stridedSliceWith(const Call& call, std::vector<Stride>& strides)
{
    const Shape& input = call.shape(0);
    for (const std::int64_t size : input)
        strides.push_back({0, size});
    const Ints begin = call.numbers(1);
    const Ints end = call.numbers(2, begin.size());
    const Ints steps = call.numbers(3, begin.size());
    if (begin.size() > 31 || call.option("offset") != 0)
        throw RankUnknown();
    Inferred result{Shape{}};
    std::size_t axis = 0;
    for (std::size_t entry = 0; entry < begin.size(); ++entry) {
        const auto isSet = [&](std::string_view mask) { return ((call.option(mask) >> entry) & 1) != 0; };
        if (isSet("ellipsis_mask")) {
            const auto later =
                static_cast<std::uint32_t>((std::uint64_t{1} << begin.size()) - (std::uint64_t{2} << entry));
            const auto taken = std::popcount(later & ~static_cast<std::uint32_t>(call.option("new_axis_mask")));
            // LiteRT gives an ellipsis one axis at least, and then overlooks an entry.
            if (axis + static_cast<std::size_t>(taken) >= input.size() && taken > 0)
                throw RankUnknown();
            for (; axis + static_cast<std::size_t>(taken) < input.size(); ++axis)
                result.shape->push_back(input[axis]);
            continue;
        }
        if (isSet("new_axis_mask")) {
            result.shape->push_back(1);
            continue;
        }
        const auto bound = [&](std::string_view mask, std::int64_t at) {
            return isSet(mask) ? std::nullopt : std::optional(at);
        };
        const std::int64_t size = input[axisIn(static_cast<std::int64_t>(axis++), input.size())];
        const bool shrinks = isSet("shrink_axis_mask");
        const Stride stride =
            strideOver(size, bound("begin_mask", begin[entry]), bound("end_mask", end[entry]), steps[entry]);
        strides[axis - 1] = shrinks ? Stride{stride.first, 1} : stride;
        if (!shrinks)
            result.shape->push_back(stride.count);
        result.numbers = pickedNumbers(call, stride.first, shrinks ? 1 : stride.count, steps[entry]);
    }
    append(*result.shape, std::span(input).subspan(axis));
    return {result};
}

Results stridedSlice(const Call& call)
{
    std::vector<Stride> strides;
    Results results = stridedSliceWith(call, strides);
    const auto& table = call.input(0).numbers;
    if (!table || strides.size() != 2 || std::min(strides[0].first, strides[1].first) < 0)
        return results;
    // Paddings are such a table.
    Ints& picked = results.front().numbers.emplace();
    for (std::int64_t index = 0; index < strides[0].count * strides[1].count; ++index) {
        const std::int64_t row = strides[0].first + index / strides[1].count * strides[0].step;
        const std::int64_t at = row * call.shape(0)[1] + strides[1].first + index % strides[1].count * strides[1].step;
        picked.push_back(at >= 0 && at < std::ssize(*table) ? (*table)[at] : unknownNumber);
    }
    return results;
}

Results gather(const Call& call)
{
    const Shape& input = call.shape(0);
    const Shape& indices = call.shape(1);
    const std::size_t axis = axisIn(call.option("axis"), input.size());
    const std::int64_t batch = call.option("batch_dims");
    Inferred result{Shape{}};
    append(*result.shape, std::span(input).first(axis));
    append(*result.shape, std::span(indices).subspan(axisIn(batch < 0 ? batch - 1 : batch, indices.size() + 1)));
    append(*result.shape, std::span(input).subspan(axis + 1));
    if (call.input(1).numbers) {
        result.numbers.emplace();
        for (const std::int64_t index : *call.input(1).numbers)
            append(*result.numbers, pickedNumbers(call, index, 1, 1).value_or(Ints{}));
    }
    return {result};
}

Results gatherNd(const Call& call)
{
    Shape shape = call.shape(1);
    const std::int64_t depth = shape[axisIn(-1, shape.size())];
    if (depth < 0)
        throw RankUnknown();
    shape.pop_back();
    append(shape, std::span(call.shape(0)).subspan(axisIn(depth, call.shape(0).size() + 1)));
    return {{shape}};
}

Results lookup(const Call& call)
{
    Shape shape = call.shape(1);
    shape[axisIn(0, shape.size())] = call.shape(0, 1).front();
    return {{shape}};
}

Results split(const Call& call)
{
    Shape shape = call.shape(1);
    std::int64_t& size = shape[call.axis(0, shape.size())];
    size = divided(size, std::ssize(call.node.outputs));
    return Results(call.node.outputs.size(), {shape});
}

Results splitBySizes(const Call& call)
{
    Shape shape = call.shape(0);
    const std::size_t axis = call.axis(2, shape.size());
    Shape sizes = asShape(call.numbers(1, call.node.outputs.size()));
    const std::int64_t given = std::reduce(sizes.begin(), sizes.end(), std::int64_t{dynamicCount(sizes)});
    if (dynamicCount(sizes) == 0)
        unified(shape[axis], given);
    if (dynamicCount(sizes) == 1)
        std::ranges::replace(sizes, dynamicSize, grown(shape[axis], -given));
    Results parts;
    for (const std::int64_t size : sizes) {
        shape[axis] = size;
        parts.push_back({shape});
    }
    return parts;
}

Results unpack(const Call& call)
{
    Shape shape = call.shape(0);
    const std::size_t axis = axisIn(call.option("axis"), shape.size());
    unified(shape[axis], std::ssize(call.node.outputs));
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    Results parts;
    while (parts.size() < call.node.outputs.size())
        parts.push_back({shape, pickedNumbers(call, std::ssize(parts), 1, 1)});
    return parts;
}

} // namespace

std::vector<Formula> sliceFormulas()
{
    return {
        {"SLICE", slice},
        {"STRIDED_SLICE", stridedSlice},
        {"GATHER", gather},
        {"GATHER_ND", gatherNd},
        {"EMBEDDING_LOOKUP", lookup},
        {"SPLIT", split},
        {"SPLIT_V", splitBySizes},
        {"UNPACK", unpack},
    };
}

} // namespace graft::tflite::inference

namespace graft::tflite {

std::optional<std::vector<Stride>> stridesOf(const Node& node, std::span<const Inferred> inputs)
{
    std::vector<Stride> strides;
    try {
        inference::stridedSliceWith({node, inputs}, strides);
    } catch (const inference::RankUnknown&) {
        return std::nullopt;
    }
    const auto isKnown = [](const Stride& stride) { return stride.first >= 0 && stride.count > 0; };
    return std::ranges::all_of(strides, isKnown) ? std::optional(strides) : std::nullopt;
}

} // namespace graft::tflite
