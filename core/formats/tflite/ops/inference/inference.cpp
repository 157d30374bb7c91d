#include "core/formats/tflite/ops/inference/inference.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/inference/call.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"

namespace graft::tflite {
namespace {

constexpr std::int64_t mostNumbers = 256;
constexpr std::size_t largestRank = 64;

/// Keeps sizes and numbers within 32 bits, so that no formula overflows.
void bound(Inferred& tensor)
{
    if (tensor.shape &&
        (tensor.shape->size() > largestRank ||
         std::ranges::any_of(*tensor.shape, [](std::int64_t size) { return size < dynamicSize || size > INT32_MAX; })))
        fail("no tensor has the shape {}", attributeText(*tensor.shape));
    if (!tensor.numbers)
        return;
    std::ranges::replace_if(
        *tensor.numbers, [](std::int64_t number) { return number < INT32_MIN || number > INT32_MAX; }, unknownNumber);
    if (!tensor.shape || elementCount(*tensor.shape) != std::ssize(*tensor.numbers) ||
        std::ssize(*tensor.numbers) > mostNumbers)
        tensor.numbers.reset();
}

} // namespace

Inferred inferredOf(const Value& value)
{
    Inferred tensor{value.type.ranked ? std::optional(value.type.shape) : std::nullopt};
    const bool isList = value.isConstant() && elementCount(value.type.shape) <= mostNumbers &&
                        value.quantization.empty() &&
                        (value.type.dtype == DType::Int32 || value.type.dtype == DType::Int64);
    if (const auto constant = isList ? Constant::of(std::make_shared<const Value>(value)) : std::nullopt) {
        tensor.numbers.emplace();
        // A slice means the same by any bound that is far beyond its end.
        for (std::size_t index = 0; index < constant->size(); ++index)
            tensor.numbers->push_back(
                static_cast<std::int64_t>(std::clamp<double>(constant->stored(index), INT32_MIN, INT32_MAX)));
    }
    return tensor;
}

std::optional<std::vector<Inferred>> infer(const Node& node, std::span<const Inferred> inputs)
{
    using namespace inference;
    static const auto formulas = [] {
        std::vector<Formula> all;
        for (const auto group : {arithmeticFormulas, imageFormulas, movementFormulas, sliceFormulas})
            append(all, group());
        return byEachName(all);
    }();
    const auto formula = formulas.find(node.op);
    if (formula == formulas.end() || !extraOf(node).code.custom.empty())
        return std::nullopt;
    for (Inferred input : inputs)
        bound(input);
    try {
        Results results = formula->second.results({node, inputs});
        if (results.size() != node.outputs.size())
            fail("it has {} results where {} are expected", node.outputs.size(), results.size());
        std::ranges::for_each(results, bound);
        return results;
    } catch (const RankUnknown&) {
        return Results(node.outputs.size());
    }
}

namespace inference {

std::int64_t Call::option(std::string_view name, std::int64_t fallback) const
{
    const std::int64_t number = node.attributes.integer(name, fallback);
    if (number < INT32_MIN || number > INT32_MAX)
        fail("its {} is out of range", name);
    return number;
}

const Inferred& Call::input(std::size_t slot) const
{
    if (slot >= inputs.size())
        fail("it has too few inputs");
    return inputs[slot];
}

const Shape& Call::shape(std::size_t slot) const
{
    if (!input(slot).shape)
        throw RankUnknown();
    return *input(slot).shape;
}

Shape Call::shape(std::size_t slot, std::size_t rank) const
{
    Shape sizes = input(slot).shape.value_or(Shape(rank, dynamicSize));
    if (sizes.size() != rank)
        fail("it needs an input of rank {}, not {}", rank, shapeText(sizes));
    return sizes;
}

Ints Call::numbers(std::size_t slot, std::size_t count) const
{
    Ints list = input(slot).numbers.value_or(Ints(count, unknownNumber));
    if (list.size() != count)
        fail("it needs a list of {} numbers, not {}", count, list.size());
    return list;
}

Ints Call::numbers(std::size_t slot) const
{
    const auto count = elementCount(shape(slot));
    if (!count || *count > mostNumbers)
        throw RankUnknown();
    return numbers(slot, static_cast<std::size_t>(*count));
}

Ints Call::known(std::size_t slot) const
{
    Ints list = numbers(slot);
    if (contains(list, unknownNumber))
        throw RankUnknown();
    return list;
}

std::size_t Call::axis(std::size_t slot, std::size_t rank) const
{
    const std::int64_t number = numbers(slot, 1).front();
    if (number == unknownNumber)
        throw RankUnknown();
    return axisIn(number, rank);
}

std::size_t axisIn(std::int64_t axis, std::size_t rank)
{
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count)
        fail("a tensor of rank {} has no axis {}", rank, axis);
    return static_cast<std::size_t>((axis + count) % count);
}

Shape asShape(Ints sizes)
{
    std::ranges::replace(sizes, unknownNumber, dynamicSize);
    return sizes;
}

std::int64_t unified(std::int64_t first, std::int64_t second)
{
    if (first >= 0 && second >= 0 && first != second)
        fail("the sizes {} and {} must be equal", first, second);
    return std::max(first, second);
}

Shape unified(Shape first, const Shape& second)
{
    if (!std::ranges::equal(first, second, [](std::int64_t a, std::int64_t b) { return a < 0 || b < 0 || a == b; }))
        fail("the shapes {} and {} do not fit together", shapeText(first), shapeText(second));
    std::ranges::transform(first, second, first.begin(), std::ranges::max);
    return first;
}

Shape broadcast(const Shape& first, const Shape& second)
{
    Shape result = withRank(first, second.size());
    const Shape other = withRank(second, result.size());
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        if (other[axis] == 1)
            continue;
        if (result[axis] != 1 && std::min(result[axis], other[axis]) >= 0 && result[axis] != other[axis])
            fail("the shapes {} and {} do not broadcast", shapeText(first), shapeText(second));
        result[axis] = result[axis] == 1 ? other[axis] : std::max(result[axis], other[axis]);
    }
    return result;
}

std::int64_t grown(std::int64_t size, std::int64_t amount)
{
    if (size < 0 || amount == unknownNumber)
        return dynamicSize;
    if (size + amount < 0)
        fail("it takes {} from a size of {}", -amount, size);
    return size + amount;
}

std::int64_t times(std::int64_t size, std::int64_t factor)
{
    return elementCount({size, factor}).value_or(dynamicSize);
}

std::int64_t divided(std::int64_t size, std::int64_t divisor)
{
    if (size < 0 || divisor == unknownNumber)
        return dynamicSize;
    if (divisor <= 0 || size % divisor != 0)
        fail("a size of {} cannot be divided by {}", size, divisor);
    return size / divisor;
}

} // namespace inference
} // namespace graft::tflite
