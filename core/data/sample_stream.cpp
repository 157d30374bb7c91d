#include "core/data/sample_stream.h"

#include "core/graph/constant.h"
#include "core/graph/limits.h"
#include "core/graph/stored_numbers.h"

#include <cmath>

namespace graft {
namespace {

bool holdsNaN(const Tensor& tensor)
{
    if (tensor.dtype != DType::Float32)
        return isFloat(tensor.dtype) &&
               std::ranges::any_of(Constant::of(tensor).value().reals(), [](float real) { return std::isnan(real); });
    // Blocks of a fixed size, free of branches, become vector instructions.
    using Block = std::array<float, 64>;
    int found = 0;
    std::size_t offset = 0;
    for (; offset + sizeof(Block) <= tensor.data.size(); offset += sizeof(Block)) {
        for (const float number : tensor.data.load<Block>(offset))
            found |= static_cast<int>(std::isnan(number));
    }
    for (; offset < tensor.data.size(); offset += sizeof(float))
        found |= static_cast<int>(std::isnan(tensor.data.load<float>(offset)));
    return found != 0;
}

} // namespace

const Value& SampleTarget::soleInput() const
{
    if (entry.inputs.size() != 1)
        fail("the model has {} inputs, so it needs a .npz file with an array named after each", entry.inputs.size());
    return input(0);
}

Shape fixedShapeOf(const Value& input)
{
    Shape shape = input.type.shape;
    if (!shape.empty() && shape.front() < 0)
        shape.front() = 1;
    const TensorType type{input.type.dtype, shape};
    if (!input.type.ranked || type.byteCount().value_or(0) == 0 || type.byteCount() > limits::sampleBytes)
        fail("it has no shape of its own, and the input '{}' is {}", input.name, typeText(input.type));
    return shape;
}

Tensor sampleOf(const Tensor& numbers, const Value& input)
{
    const DType dtype = input.type.dtype;
    if (holdsNaN(numbers))
        fail("the input '{}' gets NaN", input.name);
    if (numbers.dtype == dtype)
        return numbers;
    const bool isQuantized = !isFloat(dtype) && input.quantization.scales.size() == 1 && canStoreNumbersAs(dtype);
    const Value like{.type = {dtype, numbers.shape}};
    // A quantized input saturates, as it would in an application.
    if (isQuantized || dtype == DType::Float32)
        return {dtype, numbers.shape,
                storedNumbers(like, Constant::of(numbers).value().reals(), dtype, input.quantization).data.value()};
    return {dtype, numbers.shape, storedExactly(numbers, like)};
}

} // namespace graft
