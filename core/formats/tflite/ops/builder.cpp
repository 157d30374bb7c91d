#include "core/formats/tflite/ops/builder.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <cmath>

namespace graft::tflite {

Builder::Builder(std::string name) : m_edit(Graph(dialect(), std::move(name))) {}

ValueId Builder::tensor(Value value)
{
    if (!m_scope.empty())
        value.name = m_scope + "/" + value.name;
    return m_edit.addNamed(std::move(value));
}

ValueId Builder::input(Shape shape, DType dtype, Quantization quantization, std::string name)
{
    return m_inputs.emplace_back(
        tensor({.name = std::move(name), .type = {dtype, std::move(shape)}, .quantization = std::move(quantization)}));
}

ValueId Builder::floats(Shape shape, std::vector<float> numbers)
{
    return tensor(floatConstant("constant", std::move(shape), std::move(numbers)));
}

ValueId Builder::filled(const Shape& shape, float number)
{
    return floats(shape, std::vector<float>(static_cast<std::size_t>(elementCount(shape).value_or(0)), number));
}

ValueId Builder::weights(const Shape& shape, float spread)
{
    std::normal_distribution<float> normal(0, spread);
    std::vector<float> numbers(static_cast<std::size_t>(elementCount(shape).value_or(0)));
    std::ranges::generate(numbers, [&] { return normal(m_random); });
    return tensor(floatConstant("weights", shape, std::move(numbers)));
}

ValueId Builder::halves(const Shape& shape, const std::vector<float>& numbers)
{
    std::vector<_Float16> bits(numbers.begin(), numbers.end());
    const ValueId stored =
        tensor({.name = "weights", .type = {DType::Float16, shape}, .data = Buffer::of(std::move(bits))});
    return convert("DEQUANTIZE", stored, DType::Float32);
}

ValueId Builder::ints(const Ints& numbers)
{
    return tensor(int32Constant("constant", {std::ssize(numbers)}, numbers));
}

std::vector<ValueId> Builder::node(std::string_view name, std::vector<ValueId> inputs, std::vector<Value> results,
                                   const Attributes& options)
{
    Node made = makeNode(name);
    made.inputs = std::move(inputs);
    for (const auto& [field, value] : options.entries())
        made.attributes.set(field, value);
    for (Value& result : results) {
        if (result.name.empty())
            result.name = lowerCase(name);
        made.outputs.push_back(tensor(std::move(result)));
    }
    return graph().node(m_edit.addNode(withRequiredVersion(graph(), std::move(made)))).outputs;
}

ValueId Builder::op(std::string_view name, std::vector<ValueId> inputs, Shape shape, const Attributes& options)
{
    const Value& first = graph().value(inputs.front());
    Value result{.type = {first.type.dtype, std::move(shape)}, .quantization = first.quantization};
    return node(name, std::move(inputs), {std::move(result)}, options).front();
}

ValueId Builder::map(std::string_view name, std::vector<ValueId> inputs, const Attributes& options)
{
    Shape result;
    for (const ValueId id : inputs) {
        result = withRank(result, shape(id).size());
        const Shape operand = withRank(shape(id), result.size());
        for (std::size_t axis = 0; axis < result.size(); ++axis)
            result[axis] = operand[axis] == 1 ? result[axis] : operand[axis];
    }
    return op(name, std::move(inputs), std::move(result), options);
}

ValueId Builder::convert(std::string_view name, ValueId x, DType dtype, Quantization quantization)
{
    return node(name, {x}, {{.type = {dtype, shape(x)}, .quantization = std::move(quantization)}}).front();
}

ValueId Builder::reshape(ValueId x, const Shape& shape)
{
    return op("RESHAPE", {x, ints(shape)}, shape);
}

ValueId Builder::transpose(ValueId x, const Ints& permutation)
{
    Shape result;
    for (const std::int64_t axis : permutation)
        result.push_back(shape(x).at(static_cast<std::size_t>(axis)));
    return op("TRANSPOSE", {x, ints(permutation)}, result);
}

ValueId Builder::pad(ValueId x, const Ints& before, const Ints& after)
{
    Shape result = shape(x);
    Ints pairs;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        result[axis] += result[axis] < 0 ? 0 : before.at(axis) + after.at(axis);
        pairs.insert(pairs.end(), {before.at(axis), after.at(axis)});
    }
    return op("PAD", {x, tensor(int32Constant("paddings", {std::ssize(result), 2}, pairs))}, result);
}

ValueId Builder::concat(const std::vector<ValueId>& parts, std::int64_t axis)
{
    Shape result = shape(parts.front());
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(result) : axis);
    result.at(index) = 0;
    for (const ValueId part : parts)
        result[index] += shape(part).at(index);
    return op("CONCATENATION", parts, result, {{"axis", axis}});
}

ValueId Builder::reduce(std::string_view name, ValueId x, const Ints& axes, bool keepDims)
{
    Shape result;
    for (std::int64_t axis = 0; const std::int64_t size : shape(x)) {
        const bool isReduced = contains(axes, axis++);
        if (!isReduced || keepDims)
            result.push_back(isReduced ? 1 : size);
    }
    return op(name, {x, ints(axes)}, result, {{"keep_dims", keepDims}});
}

ValueId Builder::conv(ValueId x, const Convolution& settings)
{
    const auto& [channels, kernel, stride, valid, activation] = settings;
    Shape result = shape(x);
    const std::int64_t depth = result.at(3);
    for (const std::size_t axis : {1, 2})
        result[axis] = (result[axis] - (valid ? kernel - 1 : 0) + stride - 1) / stride;
    result[3] = channels == 0 ? depth : channels;

    Attributes options = fused(activation);
    options.set("padding", enumerator("Padding", valid ? "VALID" : "SAME"));
    options.set("stride_h", stride);
    options.set("stride_w", stride);
    if (channels == 0)
        options.set("depth_multiplier", std::int64_t{1});
    // Keeps the size of the numbers about the same from layer to layer.
    const float spread = 1 / std::sqrt(static_cast<float>(kernel * kernel * (channels == 0 ? 1 : depth)));
    const ValueId filter = weights({std::max<std::int64_t>(channels, 1), kernel, kernel, depth}, spread);
    return op(channels == 0 ? "DEPTHWISE_CONV_2D" : "CONV_2D", {x, filter, weights({result[3]})}, result, options);
}

Attributes Builder::fused(std::string_view activation)
{
    return {{std::string(activationField), enumerator("ActivationFunctionType", activation)}};
}

Graph Builder::finish(std::vector<ValueId> outputs)
{
    m_edit.setInterface(m_inputs, std::move(outputs));
    return Edit(m_edit).assembled();
}

} // namespace graft::tflite
