#include "core/graph/stored_numbers.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/scales.h"

#include <cmath>
#include <map>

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

_Float16 nearestFloat16(float number)
{
    constexpr float largest = 65504;
    return static_cast<_Float16>(std::isnan(number) ? 0 : std::clamp(number, -largest, largest));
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
        std::vector<_Float16> halves(numbers.size());
        std::ranges::transform(numbers, halves.begin(), nearestFloat16);
        return Buffer::of(std::move(halves));
    }
    default:
        return Buffer::of(numbers);
    }
}

/// It holds every 64-bit integer.
using Exact = long double;

Exact exactAt(const Constant& numbers, std::size_t index)
{
    const Value& value = numbers.value();
    if (value.type.dtype == DType::Int64)
        return value.data->load<std::int64_t>(index * 8);
    if (value.type.dtype == DType::UInt64)
        return value.data->load<std::uint64_t>(index * 8);
    return numbers.stored(index);
}

template <typename Float>
std::optional<Float> floatFor(Exact number, bool isWhole)
{
    const auto nearest = static_cast<Float>(number);
    const Exact error = std::abs(static_cast<Exact>(nearest) - number);
    const bool fits = !std::isfinite(number) || error <= (isWhole ? 0 : 1e-7L + std::abs(number) / 1000);
    return fits ? std::optional(nearest) : std::nullopt;
}

template <typename Integer>
std::optional<Integer> integerFor(Exact number, const Quantization& scales, std::size_t channel)
{
    const Exact steps = scales.empty() ? number : number / scales.scales[channel] + scales.zeroPoint(channel);
    const Exact highest = std::numeric_limits<Integer>::max();
    // Symmetric numbers leave out the lowest step.
    const bool isSymmetric = std::is_signed_v<Integer> && !scales.empty() && scales.zeroPoint(channel) == 0;
    const Exact nearest =
        std::clamp<Exact>(std::round(steps), isSymmetric ? -highest : std::numeric_limits<Integer>::min(), highest);
    return std::abs(nearest - steps) <= (scales.empty() ? 0 : 1) ? std::optional(static_cast<Integer>(nearest))
                                                                 : std::nullopt;
}

template <typename Number>
Buffer exactlyAs(const Constant& numbers, const Value& like)
{
    const Quantization& scales = like.quantization;
    const std::size_t stride = scales.isPerAxis() ? strideOf(like.type.shape, scales.axis) : numbers.size();
    std::vector<std::conditional_t<std::is_same_v<Number, bool>, std::uint8_t, Number>> stored(numbers.size());
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        const Exact number = exactAt(numbers, index);
        std::optional<Number> fitted;
        if constexpr (std::is_integral_v<Number>)
            fitted = integerFor<Number>(number, scales, scales.empty() ? 0 : index / stride % scales.scales.size());
        else
            fitted = floatFor<Number>(number, !isFloat(numbers.value().type.dtype));
        if (!fitted)
            fail("{} does not fit {}{}", numberText(static_cast<double>(number)), nameOf(like.type.dtype),
                 std::is_integral_v<Number> && !scales.empty() ? " at its scale" : "");
        stored[index] = *fitted;
    }
    return Buffer::of(std::move(stored));
}

} // namespace

Buffer storedExactly(const Tensor& numbers, const Value& like)
{
    using enum DType;
    static const std::map<DType, Buffer (*)(const Constant&, const Value&)> converters{
        {Bool, exactlyAs<bool>},
        {Int8, exactlyAs<std::int8_t>},
        {UInt8, exactlyAs<std::uint8_t>},
        {Int16, exactlyAs<std::int16_t>},
        {UInt16, exactlyAs<std::uint16_t>},
        {Int32, exactlyAs<std::int32_t>},
        {UInt32, exactlyAs<std::uint32_t>},
        {Int64, exactlyAs<std::int64_t>},
        {UInt64, exactlyAs<std::uint64_t>},
        {Float16, exactlyAs<_Float16>},
        {Float32, exactlyAs<float>},
        {Float64, exactlyAs<double>}};
    const auto given = Constant::of(numbers);
    const auto converter = converters.find(like.type.dtype);
    if (!given || converter == converters.end())
        fail("{} cannot become {}", nameOf(numbers.dtype), nameOf(like.type.dtype));
    return converter->second(*given, like);
}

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
