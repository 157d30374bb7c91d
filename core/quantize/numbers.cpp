#include "core/quantize/numbers.h"

#include <cmath>

namespace graft::quantize {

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
