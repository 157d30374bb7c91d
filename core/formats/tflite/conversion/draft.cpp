#include "core/formats/tflite/conversion/draft.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::tflite {

ValueId Draft::tensorOf(ValueId source) const
{
    const auto found = m_bySource.find(source);
    return found == m_bySource.end() ? noValue : found->second;
}

ValueId Draft::tensorOf(ValueId source, const Lookup& lookup)
{
    if (const ValueId known = tensorOf(source); known != noValue)
        return known;
    const Value& value = lookup(source);
    return m_bySource[source] = add({.type = value.type,
                                     .nominalShape = value.nominalShape,
                                     .data = value.data,
                                     .storage = value.data ? value.storage : Storage::Plain});
}

std::optional<Constant> Draft::foldable(ValueId id) const
{
    return m_purpose == Purpose::Export ? constant(id) : std::nullopt;
}

std::optional<Ints> Draft::knownInts(ValueId id) const
{
    const auto& numbers = m_tensors[indexOf(id)].inferred.numbers;
    return numbers && !contains(*numbers, unknownNumber) ? numbers : std::nullopt;
}

ValueId Draft::add(Value value)
{
    Inferred inferred = inferredOf(value);
    m_tensors.push_back({std::make_shared<const Value>(std::move(value)), std::move(inferred)});
    return idAt<ValueId>(m_tensors.size() - 1);
}

std::vector<ValueId> Draft::ops(std::string_view name, std::vector<ValueId> inputs, const Attributes& options,
                                const std::vector<DType>& dtypes)
{
    Node node = makeNode(name);
    for (const auto& [field, setting] : options.entries())
        node.attributes.set(field, setting);
    std::vector<Inferred> known(inputs.size());
    std::ranges::transform(inputs, known.begin(),
                           [&](ValueId id) { return id == noValue ? Inferred{} : m_tensors[indexOf(id)].inferred; });
    node.inputs = std::move(inputs);
    node.outputs.resize(dtypes.size());
    std::vector<Inferred> results = infer(node, known).value();
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        Inferred& result = results[slot];
        node.outputs[slot] = add({.type = {dtypes[slot], result.shape.value_or(Shape{}), result.shape.has_value()}});
        if (dtypes[slot] == DType::Int32 || dtypes[slot] == DType::Int64)
            m_tensors.back().inferred = std::move(result);
    }
    m_steps.push_back({std::move(node), m_source});
    return m_steps.back().node.outputs;
}

ValueId Draft::op(std::string_view name, std::vector<ValueId> inputs, const Attributes& options,
                  std::optional<DType> dtype)
{
    if (inputs.empty())
        fail("it has too few inputs");
    const DType result = dtype.value_or(type(inputs.front()).dtype);
    return ops(name, std::move(inputs), options, {result}).front();
}

std::vector<ValueId> Draft::customOp(const std::string& name, std::vector<ValueId> inputs, Buffer options,
                                     const std::vector<Shape>& shapes)
{
    Node node = makeNode("CUSTOM");
    auto extra = std::make_shared<OperatorExtra>(extraOf(node));
    node.op = extra->code.custom = name;
    extra->customOptions = std::move(options);
    node.native = std::move(extra);
    node.inputs = std::move(inputs);
    std::vector<TensorType> results(shapes.size());
    std::ranges::transform(shapes, results.begin(), [](const Shape& shape) {
        return TensorType{DType::Float32, shape};
    });
    return typedOp(std::move(node), results);
}

Tensors Draft::typedOp(Node node, const std::vector<TensorType>& results)
{
    for (const TensorType& result : results)
        node.outputs.push_back(add({.type = result}));
    m_steps.push_back({std::move(node), m_source});
    return m_steps.back().node.outputs;
}

std::optional<ValueId> Draft::refolded(ValueId id, const std::function<void(Value&)>& change)
{
    const ValueId stored = m_tensors[indexOf(id)].stored;
    const auto weights = foldable(stored == noValue ? id : stored);
    if (!weights)
        return std::nullopt;
    Value changed = weights->value();
    change(changed);
    return stored == noValue ? add(std::move(changed)) : dequantized(std::move(changed));
}

ValueId Draft::transposed(ValueId id, const Ints& permutation)
{
    const auto reorder = [&](Value& weights) {
        const auto width = static_cast<std::size_t>(bitWidth(weights.type.dtype) / 8);
        weights.data = permuted(*weights.data, weights.type.shape, width, permutation);
        weights.type.shape = permuted(weights.type.shape, permutation);
        weights.quantization = permuted(weights.quantization, permutation);
    };
    const auto folded = type(id).rank() == permutation.size() ? refolded(id, reorder) : std::nullopt;
    return folded ? *folded : op("TRANSPOSE", {id, ints(permutation)});
}

ValueId Draft::reshaped(ValueId id, const Shape& shape)
{
    const ValueId stored = m_tensors[indexOf(id)].stored;
    const Value& old = value(stored == noValue ? id : stored);
    const std::int64_t axis = old.quantization.axis;
    const bool keepsAxis =
        !old.quantization.isPerAxis() ||
        (axis < std::ssize(shape) && std::equal(shape.begin(), shape.begin() + axis + 1, old.type.shape.begin()));
    const auto reshape = [&](Value& weights) {
        weights.type.shape = shape;
        Quantization& quantization = weights.quantization;
        if (keepsAxis)
            return;
        const Quantization once = quantization;
        quantization.axis = std::ssize(shape) - 1;
        while (std::ssize(quantization.scales) < shape.back()) {
            append(quantization.scales, once.scales);
            append(quantization.zeroPoints, once.zeroPoints);
        }
    };
    const bool canRepeat = axis + 1 == std::ssize(old.type.shape) && !shape.empty() &&
                           shape.back() % std::max<std::int64_t>(std::ssize(old.quantization.scales), 1) == 0;
    const bool folds = elementCount(shape) == elementCount(type(id).shape) && (keepsAxis || canRepeat);
    const auto folded = folds ? refolded(id, reshape) : std::nullopt;
    return folded ? *folded : op("RESHAPE", {id, ints(shape)});
}

ValueId Draft::cast(ValueId id, DType dtype)
{
    if (type(id).dtype == dtype)
        return id;
    if (const auto numbers = dtype == DType::Int32 && value(id).isConstant() ? knownInts(id) : std::nullopt)
        return add(int32Constant("", type(id).shape, *numbers));
    if (const ValueId narrow = m_tensors[indexOf(id)].narrow; narrow != noValue)
        return cast(narrow, dtype);
    const ValueId result = op("CAST", {id}, {}, dtype);
    if (dtype == DType::Int64 && type(id).dtype == DType::Int32)
        m_tensors[indexOf(result)].narrow = id;
    return result;
}

bool Draft::isNarrow(ValueId id) const
{
    // Known integers stop at the ends of int32.
    const auto numbers = type(id).dtype == DType::Int64 && value(id).isConstant() ? knownInts(id) : std::nullopt;
    return m_tensors[indexOf(id)].narrow != noValue ||
           (numbers && !contains(*numbers, INT32_MIN) && !contains(*numbers, INT32_MAX));
}

ValueId Draft::dequantized(Value stored)
{
    const ValueId integers = add(std::move(stored));
    const ValueId result = op("DEQUANTIZE", {integers}, {}, DType::Float32);
    m_tensors[indexOf(result)].stored = integers;
    return result;
}

void Draft::setRange(ValueId id, float min, float max)
{
    Quantization ranged = value(id).quantization;
    ranged.min = {min};
    ranged.max = {max};
    setQuantization(id, std::move(ranged));
}

void Draft::setQuantization(ValueId id, Quantization quantization)
{
    Value changed = value(id);
    changed.quantization = std::move(quantization);
    m_tensors[indexOf(id)].value = std::make_shared<const Value>(std::move(changed));
}

void Draft::refine(ValueId id, const TensorType& known)
{
    if (!known.ranked || known.shape == type(id).shape)
        return;
    Value refined = value(id);
    Shape& shape = refined.type.shape;
    if (!std::exchange(refined.type.ranked, true))
        shape = known.shape;
    if (!std::ranges::equal(shape, known.shape, [](std::int64_t one, std::int64_t other) {
            return one == other || std::min(one, other) < 0;
        }))
        fail("TFLite would give {} in the place of {}", shapeText(shape), shapeText(known.shape));
    std::ranges::transform(shape, known.shape, shape.begin(), std::ranges::max);
    m_tensors[indexOf(id)].inferred.shape = shape;
    m_tensors[indexOf(id)].value = std::make_shared<const Value>(std::move(refined));
}

std::int64_t Draft::addSubgraph(Graph graph)
{
    m_subgraphs.push_back(std::make_shared<const Graph>(std::move(graph)));
    return std::ssize(m_subgraphs);
}

} // namespace graft::tflite
