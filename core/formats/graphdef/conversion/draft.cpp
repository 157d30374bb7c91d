#include "core/formats/graphdef/conversion/draft.h"

#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/encoding.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/settings.h"
#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

namespace graft::graphdef {
namespace {

struct Row {
    Translation translation;
    std::string_view target;
};

const Row* rowOf(std::string_view op)
{
    static const auto rows = [] {
        std::unordered_map<std::string_view, Row> all;
        for (const auto group : {arithmeticTranslations, layerTranslations, movementTranslations}) {
            for (const Translation& translation : group()) {
                for (const std::string_view word : wordsOf(translation.names))
                    all[word.substr(0, word.find('='))] = {translation, word.substr(word.find('=') + 1)};
            }
        }
        return all;
    }();
    const auto found = rows.find(op);
    return found == rows.end() ? nullptr : &found->second;
}

[[noreturn]] void refuse(const Node& node)
{
    if (isVariable(node.op) || node.op == "ReadVariableOp")
        fail("its weights are not in the file. {}", howToFreeze);
    if (opInfo(node.op).family == Family::Control)
        fail("loops, conditions and calls are not converted");
    if (node.op == "RandomUniform")
        fail("it is random. If it is dropout, the rule remove-dropout takes it out");
    fail("Graft has no TFLite form for it");
}

} // namespace

const Translation* translationOf(std::string_view op)
{
    return rowOf(op) ? &rowOf(op)->translation : nullptr;
}

void Draft::translate(NodeId id, const Node& node, const Lookup& lookup)
{
    const Row* row = rowOf(node.op);
    if (!row)
        refuse(node);
    m_source = id;
    Source source{*this, node, {}, row->target};
    for (const ValueId input : node.inputs)
        source.inputs.push_back(tensorOf(input, lookup));
    const Tensors results = row->translation.translate(source);
    if (results.size() < node.outputs.size())
        fail("only its first result has a TFLite form");
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
        m_bySource[node.outputs[slot]] = results[slot];
}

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
    return numbers && !contains(*numbers, tflite::unknownNumber) ? numbers : std::nullopt;
}

ValueId Draft::add(Value value)
{
    tflite::Inferred inferred = tflite::inferredOf(value);
    m_tensors.push_back({std::make_shared<const Value>(std::move(value)), std::move(inferred)});
    return idAt<ValueId>(m_tensors.size() - 1);
}

std::vector<ValueId> Draft::ops(std::string_view name, std::vector<ValueId> inputs, const Attributes& options,
                                const std::vector<DType>& dtypes)
{
    Node node = tflite::makeNode(name);
    for (const auto& [field, setting] : options.entries())
        node.attributes.set(field, setting);
    std::vector<tflite::Inferred> known(inputs.size());
    std::ranges::transform(inputs, known.begin(), [&](ValueId id) {
        return id == noValue ? tflite::Inferred{} : m_tensors[indexOf(id)].inferred;
    });
    node.inputs = std::move(inputs);
    node.outputs.resize(dtypes.size());
    std::vector<tflite::Inferred> results = tflite::infer(node, known).value();
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        tflite::Inferred& result = results[slot];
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
    Node node = tflite::makeNode("CUSTOM");
    auto extra = std::make_shared<tflite::OperatorExtra>(tflite::extraOf(node));
    node.op = extra->code.custom = name;
    extra->customOptions = std::move(options);
    node.native = std::move(extra);
    node.inputs = std::move(inputs);
    for (const Shape& shape : shapes)
        node.outputs.push_back(add({.type = {DType::Float32, shape}}));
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
    const auto reshape = [&](Value& weights) {
        weights.type.shape = shape;
        Quantization& quantization = weights.quantization;
        if (!quantization.isPerAxis())
            return;
        const Quantization once = quantization;
        quantization.axis = std::ssize(shape) - 1;
        while (std::ssize(quantization.scales) < shape.back()) {
            append(quantization.scales, once.scales);
            append(quantization.zeroPoints, once.zeroPoints);
        }
    };
    const auto folded = elementCount(shape) == elementCount(type(id).shape) ? refolded(id, reshape) : std::nullopt;
    return folded ? *folded : op("RESHAPE", {id, ints(shape)});
}

ValueId Draft::cast(ValueId id, DType dtype)
{
    if (type(id).dtype == dtype)
        return id;
    if (const auto numbers = dtype == DType::Int32 && value(id).isConstant() ? knownInts(id) : std::nullopt)
        return add(int32Constant("", type(id).shape, *numbers));
    return op("CAST", {id}, {}, dtype);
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
    Value ranged = value(id);
    ranged.quantization.min = {min};
    ranged.quantization.max = {max};
    m_tensors[indexOf(id)].value = std::make_shared<const Value>(std::move(ranged));
}

ValueId Source::input(std::size_t slot) const
{
    if (slot >= inputs.size())
        fail("it has too few inputs");
    return inputs[slot];
}

std::int64_t Source::axis(std::size_t slot) const
{
    const auto numbers = draft.knownInts(input(slot));
    if (!numbers || numbers->size() != 1)
        fail("its axis is not a constant");
    return numbers->front();
}

Attributes Source::copied(std::string_view names) const
{
    Attributes options;
    for (const std::string_view name : wordsOf(names)) {
        const Attributes::Value* setting = node.attributes.find(name);
        if (setting && (std::holds_alternative<bool>(*setting) || std::holds_alternative<std::int64_t>(*setting)))
            options.set(name, *setting);
    }
    return options;
}

DType Source::dtype(std::string_view attribute, DType fallback) const
{
    return node.attributes.find(attribute) ? dtypeIn(node.attributes, attribute) : fallback;
}

ValueId inChannelsLast(const Source& source, ValueId image, const std::function<ValueId(ValueId)>& run)
{
    if (!isChannelsFirst(source.node))
        return run(image);
    return source.draft.op("TRANSPOSE",
                           {run(source.draft.transposed(image, toChannelsLast)), source.draft.ints(toChannelsFirst)});
}

} // namespace graft::graphdef
