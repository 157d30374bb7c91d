#include "core/graph/scales.h"

#include "core/graph/lists.h"

#include <array>
#include <cmath>

namespace graft {

Range united(const Range& first, const Range& second)
{
    return {std::min(first.min, second.min), std::max(first.max, second.max)};
}

std::optional<Range> storedRange(const Value& value)
{
    const Quantization& recorded = value.quantization;
    if (recorded.min.empty() || recorded.max.empty())
        return std::nullopt;
    const Range range{std::ranges::min(recorded.min), std::ranges::max(recorded.max)};
    return std::isfinite(range.max - range.min) && range.min <= range.max ? std::optional(range) : std::nullopt;
}

Range representedBy(const Quantization& scale, DType dtype)
{
    const auto real = [&](std::int64_t stored) {
        return (static_cast<float>(stored) - static_cast<float>(scale.zeroPoint())) * scale.scales.front();
    };
    return {real(rangeOf(dtype).value().lowest), real(rangeOf(dtype).value().highest)};
}

Quantization symmetricOver(const Range& range, float steps)
{
    const float scale = std::max(std::abs(range.min), std::abs(range.max)) / steps;
    // Any scale stores zeros exactly.
    return {{scale >= smallestScale ? scale : 1 / steps}, {0}};
}

Quantization activationOver(const Range& range, DType dtype)
{
    if (dtype == DType::Int16)
        return symmetricOver(range, INT16_MAX);
    const auto [min, max] = united(range, {});
    const std::int64_t lowest = rangeOf(dtype).value().lowest;
    const auto scale = static_cast<float>((double{max} - min) / 255);
    if (!(scale >= smallestScale))
        return {{1.0F / 255}, {lowest}};
    return {{scale},
            {std::clamp<std::int64_t>(std::lround(static_cast<float>(lowest) - min / scale), lowest, lowest + 255)}};
}

Value withType(Value value, DType dtype, Quantization quantization)
{
    value.type.dtype = dtype;
    value.quantization = std::move(quantization);
    value.native = nullptr;
    return value;
}

void addConversion(Edit& edit, ValueId from, ValueId to)
{
    edit.redefine(to, {isFloat(edit.graph().type(to).dtype) ? Kind::Dequantize : Kind::Quantize, {from}});
}

bool holdsRealNumbers(const Value& value)
{
    return value.type.dtype == DType::Float32 ||
           (contains(std::array{DType::Int8, DType::UInt8, DType::Int16}, value.type.dtype) &&
            value.quantization.scales.size() == 1);
}

bool convertsDirectly(DType from, DType to)
{
    const auto isPair = [&](DType first, DType second) { return std::minmax(from, to) == std::minmax(first, second); };
    return !isPair(DType::UInt8, DType::Int16) && !isPair(DType::Float32, DType::Float32);
}

void addConversions(Edit& edit, ValueId from, ValueId to)
{
    if (!convertsDirectly(edit.graph().type(from).dtype, edit.graph().type(to).dtype)) {
        Value between = withType(edit.graph().value(from), DType::Float32, {});
        between.name += "/float32";
        const ValueId wide = edit.addNamed(std::move(between));
        addConversion(edit, std::exchange(from, wide), wide);
    }
    addConversion(edit, from, to);
}

} // namespace graft
