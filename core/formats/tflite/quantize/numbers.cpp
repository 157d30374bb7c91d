#include "core/formats/tflite/quantize/numbers.h"

#include <fmt/format.h>

#include <cmath>

namespace graft::quantize {

std::vector<float> floatsOf(const Constant& constant)
{
    if (constant.value().type.dtype != DType::Float32 || constant.size() == 0)
        return constant.reals();
    std::vector<float> numbers(constant.size());
    std::memcpy(numbers.data(), constant.value().data->data(), numbers.size() * sizeof(float));
    return numbers;
}

Range rangeOf(const Constant& constant)
{
    Range range{INFINITY, -INFINITY};
    for (const float number : floatsOf(constant)) {
        if (std::isfinite(number))
            range = {std::min(range.min, number), std::max(range.max, number)};
    }
    return range.min <= range.max ? range : Range{};
}

Value stored(const Constant& constant, DType dtype, Quantization quantization)
{
    return storedNumbers(constant.value(), floatsOf(constant), dtype, std::move(quantization));
}

Quantization weightScales(const Constant& weights, std::optional<std::size_t> axis)
{
    if (!axis || weights.size() == 0)
        return symmetricOver(rangeOf(weights), INT8_MAX);
    Quantization quantization{.axis = static_cast<std::int64_t>(*axis)};
    quantization.scales.resize(static_cast<std::size_t>(weights.shape().at(*axis)));
    quantization.zeroPoints.resize(quantization.scales.size());
    const std::size_t stride = strideOf(weights.shape(), quantization.axis);
    const std::vector<float> numbers = floatsOf(weights);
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
