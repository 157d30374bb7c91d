#include "core/check/comparison.h"

#include "core/graph/constant.h"

#include <cmath>

namespace graft {
namespace {

std::optional<Constant> numbersOf(const Tensor& tensor, const Quantization& quantization)
{
    // A complex number is two floats.
    const TensorType type =
        tensor.dtype == DType::Complex64 ? TensorType{DType::Float32, {std::ssize(tensor.data) / 4}} : tensor.type();
    return Constant::of(
        std::make_shared<const Value>(Value{.type = type, .quantization = quantization, .data = tensor.data}));
}

template <typename Test>
bool hasFloat(const Tensor& tensor, Test test)
{
    const auto numbers = isFloat(tensor.dtype) ? Constant::of(tensor) : std::nullopt;
    return numbers && std::ranges::any_of(numbers->reals(), test);
}

} // namespace

bool hasNaN(const Tensor& tensor)
{
    return hasFloat(tensor, [](float number) { return std::isnan(number); });
}

bool isFinite(const Tensor& tensor)
{
    return !hasFloat(tensor, [](float number) { return !std::isfinite(number); });
}

bool hasNoNumber(const Tensor& tensor)
{
    const auto numbers = isFloat(tensor.dtype) ? Constant::of(tensor) : std::nullopt;
    for (std::size_t index = 0; numbers && index < numbers->size(); ++index) {
        if (std::abs(numbers->real(index)) < std::numeric_limits<float>::max())
            return false;
    }
    return hasNaN(tensor);
}

bool Difference::isWithin(const Tolerance& tolerance) const
{
    if (largest == 0 || !std::isfinite(largest))
        return largest == 0;
    if (isFloat)
        return largest <= tolerance.absolute + tolerance.relative * magnitude;
    // Dequantizing rounds, so one step may come out a little longer.
    return step > 0 ? largest <= (tolerance.steps + 0.1) * step : differingShare <= tolerance.strays;
}

Difference differenceOf(const Tensor& before, const Quantization& beforeScale, const Tensor& after,
                        const Quantization& afterScale)
{
    if (before == after && (isFloat(before.dtype) || beforeScale.mapsLike(afterScale)))
        return {};
    const auto first = numbersOf(before, beforeScale);
    const auto second = numbersOf(after, afterScale);
    if (!first || !second || before.type() != after.type())
        return {.largest = INFINITY};

    Difference difference{.isFloat = isFloat(first->value().type.dtype)};
    if (!difference.isFloat && !beforeScale.empty())
        difference.step = std::ranges::min(beforeScale.scales);
    std::size_t differing = 0;
    for (std::size_t index = 0; index < first->size(); ++index) {
        const double was = first->real(index);
        const double is = second->real(index);
        // Kernels with a fused activation cut an infinity to the largest float, and others do not.
        const auto isHuge = [](double number) { return !(std::abs(number) < std::numeric_limits<float>::max()); };
        if (!isHuge(was))
            difference.magnitude = std::max(difference.magnitude, std::abs(was));
        // Whole numbers beyond 2^53 may differ and still be the same double.
        if (bitWidth(before.dtype) == 64 && !difference.isFloat && was == is &&
            before.data.load<std::int64_t>(index * 8) != after.data.load<std::int64_t>(index * 8)) {
            ++differing;
            difference.largest = std::max(difference.largest, 1.0);
        }
        if (was == is || (std::isnan(was) && std::isnan(is)) || (isHuge(was) && isHuge(is) && was * is > 0))
            continue;
        ++differing;
        difference.largest =
            std::max<double>(difference.largest, isHuge(was) || isHuge(is) ? INFINITY : std::abs(was - is));
    }
    difference.differingShare =
        static_cast<double>(differing) / static_cast<double>(std::max<std::size_t>(first->size(), 1));
    return difference;
}

} // namespace graft
