#include "core/quantize/numbers.h"

#include <cmath>

namespace graft::quantize {
namespace {

template <typename Integer>
Buffer integersFor(const std::vector<float>& numbers, const Quantization& quantization, std::size_t stride)
{
    // The largest float that each type holds. Symmetric numbers leave out the lowest step.
    constexpr float highest =
        sizeof(Integer) < 4 ? std::numeric_limits<Integer>::max() : (sizeof(Integer) == 4 ? 0x1.fffffep30F : 0x1p62F);
    std::vector<Integer> integers(numbers.size());
    for (std::size_t start = 0; start < numbers.size(); start += stride) {
        const std::size_t channel = start / stride % quantization.scales.size();
        const auto inverse = static_cast<float>(1.0 / quantization.scales[channel]);
        const auto zeroPoint = static_cast<float>(quantization.zeroPoint(channel));
        const float lowest = zeroPoint == 0 ? -highest : -highest - 1;
        for (std::size_t index = start; index < start + stride; ++index) {
            const float steps = std::isnan(numbers[index]) ? 0 : std::round(numbers[index] * inverse);
            integers[index] = static_cast<Integer>(std::clamp(steps + zeroPoint, lowest, highest));
        }
    }
    return Buffer::of(std::move(integers));
}

} // namespace

Range rangeOf(const Constant& constant)
{
    std::optional<Range> range;
    for (const float number : constant.reals()) {
        if (std::isfinite(number))
            range = united(range.value_or(Range{number, number}), {number, number});
    }
    return range.value_or(Range{});
}

Value stored(const Constant& constant, DType dtype, Quantization quantization)
{
    return storedNumbers(constant.value(), constant.reals(), dtype, std::move(quantization));
}

Value storedNumbers(const Value& like, const std::vector<float>& numbers, DType dtype, Quantization quantization)
{
    const std::size_t stride = quantization.isPerAxis() ? strideOf(like.type.shape, quantization.axis) : numbers.size();
    Value value = withType(like, dtype, std::move(quantization));
    if (dtype == DType::Int8)
        value.data = integersFor<std::int8_t>(numbers, value.quantization, stride);
    else if (dtype == DType::Int16)
        value.data = integersFor<std::int16_t>(numbers, value.quantization, stride);
    else if (dtype == DType::Int32)
        value.data = integersFor<std::int32_t>(numbers, value.quantization, stride);
    else
        value.data = integersFor<std::int64_t>(numbers, value.quantization, stride);
    return value;
}

std::size_t strideOf(const Shape& shape, std::int64_t axis)
{
    return static_cast<std::size_t>(staticCount({shape.begin() + axis + 1, shape.end()}));
}

Quantization weightScales(const Constant& weights, std::optional<std::size_t> axis)
{
    if (!axis || weights.size() == 0)
        return symmetricOver(rangeOf(weights), INT8_MAX);
    Quantization quantization{.axis = static_cast<std::int64_t>(*axis)};
    quantization.scales.resize(static_cast<std::size_t>(weights.shape().at(*axis)));
    quantization.zeroPoints.resize(quantization.scales.size());
    const std::size_t stride = strideOf(weights.shape(), quantization.axis);
    const std::vector<float> numbers = weights.reals();
    for (std::size_t start = 0; start < numbers.size(); start += stride) {
        float& largest = quantization.scales[start / stride % quantization.scales.size()];
        for (const float number : std::span(numbers).subspan(start, stride))
            largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
    }
    for (float& scale : quantization.scales)
        scale = std::max(scale / INT8_MAX, smallestScale);
    return quantization;
}

void replaceConstant(Edit& edit, Node& node, std::size_t slot, Value constant)
{
    const ValueId old = node.inputs.at(slot);
    if (edit.graph().readers(old).size() == 1 && !edit.graph().isPinned(old))
        return edit.replace(old, std::move(constant));
    constant.name += fmt::format("/{}", nameOf(constant.type.dtype));
    node.inputs[slot] = edit.addNamed(std::move(constant));
}

} // namespace graft::quantize
