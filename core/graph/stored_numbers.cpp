#include "core/graph/stored_numbers.h"

#include "core/graph/lists.h"
#include "core/graph/scales.h"

#include <cmath>

namespace graft {
namespace {

template <typename Integer>
Buffer integersFor(const std::vector<float>& numbers, const Quantization& quantization, std::size_t stride)
{
    // The largest float that each type holds.
    constexpr float highest = sizeof(Integer) < 4 ? static_cast<float>(std::numeric_limits<Integer>::max())
                                                  : (sizeof(Integer) == 4 ? 0x1.fffffep30F : 0x1p62F);
    std::vector<Integer> integers(numbers.size());
    for (std::size_t start = 0; start < numbers.size(); start += stride) {
        const std::size_t channel = quantization.empty() ? 0 : start / stride % quantization.scales.size();
        const auto inverse = quantization.empty() ? 1 : static_cast<float>(1.0 / quantization.scales[channel]);
        const auto zeroPoint = static_cast<float>(quantization.zeroPoint(channel));
        // Symmetric numbers leave out the lowest step.
        const float lowest = std::is_unsigned_v<Integer> ? 0 : -highest - (zeroPoint == 0 ? 0.0F : 1.0F);
        for (std::size_t index = start; index < start + stride; ++index) {
            const float steps = std::round(numbers[index] * inverse);
            integers[index] =
                static_cast<Integer>(std::clamp((std::isnan(steps) ? 0 : steps) + zeroPoint, lowest, highest));
        }
    }
    return Buffer::of(std::move(integers));
}

std::uint16_t nearestFloat16(float number)
{
    constexpr float largest = 65504;
    constexpr float smallestNormal = 0x1p-14F;
    constexpr int fractionBits = 10;
    const float bounded = std::isnan(number) ? 0 : std::clamp(number, -largest, largest);
    const int shift = fractionBits - std::ilogb(std::max(std::abs(bounded), smallestNormal));
    return toExactFloat16(std::ldexp(std::nearbyint(std::ldexp(bounded, shift)), -shift)).value();
}

Buffer dataFor(const std::vector<float>& numbers, const Value& value)
{
    const Quantization& scales = value.quantization;
    const std::size_t stride = scales.isPerAxis() ? strideOf(value.type.shape, scales.axis) : numbers.size();
    switch (value.type.dtype) {
    case DType::Int8:
        return integersFor<std::int8_t>(numbers, scales, stride);
    case DType::UInt8:
        return integersFor<std::uint8_t>(numbers, scales, stride);
    case DType::Int16:
        return integersFor<std::int16_t>(numbers, scales, stride);
    case DType::Int32:
        return integersFor<std::int32_t>(numbers, scales, stride);
    case DType::Int64:
        return integersFor<std::int64_t>(numbers, scales, stride);
    case DType::Float16: {
        std::vector<std::uint16_t> halves(numbers.size());
        std::ranges::transform(numbers, halves.begin(), nearestFloat16);
        return Buffer::of(std::move(halves));
    }
    default:
        return Buffer::of(numbers);
    }
}

} // namespace

std::size_t strideOf(const Shape& shape, std::int64_t axis)
{
    return static_cast<std::size_t>(staticCount({shape.begin() + axis + 1, shape.end()}));
}

bool canStoreNumbersAs(DType dtype)
{
    using enum DType;
    return contains(std::array{Int8, UInt8, Int16, Int32, Int64, Float16, Float32}, dtype);
}

Value storedNumbers(const Value& like, const std::vector<float>& numbers, DType dtype, Quantization quantization)
{
    Value value = withType(like, dtype, std::move(quantization));
    value.data = dataFor(numbers, value);
    return value;
}

} // namespace graft
