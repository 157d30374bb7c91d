#include "core/edits/op_edits.h"

#include "core/edits/follow_shapes.h"
#include "core/graph/lists.h"
#include "core/graph/stored_numbers.h"
#include "core/graph/validate.h"
#include "core/graphdef/dialect.h"
#include "core/tflite/reflection.h"
#include "core/tflite/versions.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace graft::edits {
namespace {

struct NamedChoices {
    std::string_view attribute;
    /// The enum of TFLite's schema, or nothing for TensorFlow's text.
    std::string_view enumName;
    std::string_view choices;
};

const NamedChoices* choicesFor(const Graph& graph, std::string_view attribute)
{
    static const std::vector<NamedChoices> table{
        {"padding", "Padding", "SAME VALID"},
        {"fused_activation_function", "ActivationFunctionType", "NONE RELU RELU_N1_TO_1 RELU6 TANH"},
        {"mode", "MirrorPadMode", "REFLECT SYMMETRIC"},
        {"padding", "", "SAME VALID"},
        {"data_format", "", "NHWC NCHW"},
        {"mode", "", "REFLECT SYMMETRIC"},
    };
    const auto found = std::ranges::find_if(table, [&](const NamedChoices& row) {
        return row.attribute == attribute && row.enumName.empty() == graphdef::isGraphDef(graph);
    });
    return found == table.end() ? nullptr : &*found;
}

template <typename Number>
std::vector<Number> parseNumbers(const std::string& given, std::optional<std::size_t> count)
{
    std::string text = given;
    std::ranges::replace_if(
        text, [](char c) { return contains(std::string_view(",[]"), c); }, ' ');
    std::vector<Number> numbers;
    bool isValid = true;
    for (const std::string_view word : wordsOf(text)) {
        if (!word.empty()) {
            const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
            isValid = isValid && error == std::errc() && end == word.end() && std::isfinite(numbers.back());
        }
    }
    if (!isValid || numbers.size() != count.value_or(numbers.size()))
        fail("'{}' is not {} {}number{}", given, count ? "a" : "a list of", std::is_integral_v<Number> ? "whole " : "",
             count ? "" : "s");
    return numbers;
}

Attributes::Value parsed(const Graph& graph, const EditableAttribute& attribute, const Attributes::Value& old,
                         const std::string& text)
{
    if (!attribute.choices.empty() && !contains(attribute.choices, text))
        fail("{} must be one of {}", attribute.name, fmt::join(attribute.choices, ", "));
    if (std::holds_alternative<bool>(old))
        return text == "true";
    if (std::holds_alternative<std::int64_t>(old))
        return std::int64_t{parseNumbers<std::int32_t>(text, 1).front()};
    if (std::holds_alternative<double>(old))
        return double{parseNumbers<float>(text, 1).front()};
    if (std::holds_alternative<Ints>(old)) {
        const auto numbers = parseNumbers<std::int32_t>(text, {});
        return Ints(numbers.begin(), numbers.end());
    }
    return graphdef::isGraphDef(graph) ? Attributes::Value(text)
                                       : tflite::enumerator(choicesFor(graph, attribute.name)->enumName, text);
}

Edit soundEdit(const Model& model, std::size_t graph)
{
    if (const auto defect = findDefect(model.graph(graph)))
        fail("{}", *defect);
    return Edit(model.graph(graph));
}

Rewrite finished(const Rule& change, const Model& model, std::size_t index, Edit edit)
{
    const Graph& before = model.graph(index);
    followShapes(edit, before, Constants::Stay);
    const Graph after = std::move(edit).commit();
    if (isCalled(model, index) &&
        !std::ranges::all_of(before.outputs(), [&](ValueId id) { return before.type(id) == after.type(id); }))
        fail("it would change the outputs of a subgraph that another op runs");
    return replacing(change, {model, model.withGraph(index, after), index});
}

Value constantWith(const Graph& graph, ValueId id, const Tensor& tensor)
{
    Value value = reshapedValue(graph.value(id), tensor.shape);
    value.native = nullptr;
    value.data = tensor.data;
    const DType dtype = value.type.dtype;
    if (value.quantization.isPerAxis() &&
        !Constant::of(std::make_shared<const Value>(
            Value{.type = tensor.type(), .quantization = value.quantization, .data = tensor.data})))
        fail("the constant has {} scales along axis {}, which {} does not fit", value.quantization.scales.size(),
             value.quantization.axis, shapeText(tensor.shape));
    if (tensor.dtype == dtype)
        return value;
    const auto given = Constant::of(std::make_shared<const Value>(Value{.type = tensor.type(), .data = tensor.data}));
    const bool wantsReals = isFloat(dtype) || !value.quantization.empty();
    if (!given || isFloat(tensor.dtype) != wantsReals || !canStoreNumbersAs(dtype))
        fail("the file holds {}, and the constant is {}", nameOf(tensor.dtype), nameOf(dtype));
    const auto result = std::make_shared<const Value>(storedNumbers(value, given->reals(), dtype, value.quantization));
    const Constant rounded = Constant::of(result).value();
    const double step = isFloat(dtype) || !wantsReals ? 0 : std::ranges::max(value.quantization.scales);
    for (std::size_t index = 0; index < given->size(); ++index) {
        if (std::abs(rounded.real(index) - given->real(index)) >
            (isFloat(dtype) ? 1e-7 + std::abs(given->real(index)) / 1000 : step))
            fail("the file holds {}, which the constant's {} cannot", numberText(given->real(index)),
                 step > 0 ? "scale" : "type");
    }
    return *result;
}

} // namespace

std::vector<EditableAttribute> editableAttributes(const Graph& graph, NodeId id)
{
    std::vector<EditableAttribute> editable;
    // The others are types, or count the op's tensors or name its subgraphs.
    for (const auto& [name, value] : graph.node(id).attributes.entries()) {
        if (name.starts_with('_') || name.find("subgraph") != std::string::npos ||
            contains(wordsOf("N num num_split num_splits values_count"), name))
            continue;
        const NamedChoices* named = choicesFor(graph, name);
        if (const auto* list = std::get_if<Ints>(&value))
            editable.push_back({name, fmt::format("{}", fmt::join(*list, ", "))});
        else if (std::holds_alternative<bool>(value))
            editable.push_back({name, attributeText(value), {"false", "true"}});
        else if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value))
            editable.push_back({name, attributeText(value)});
        else if (const auto choices = wordsOf(named ? named->choices : ""); contains(choices, attributeText(value)))
            editable.push_back({name, attributeText(value), {choices.begin(), choices.end()}});
    }
    return editable;
}

Rewrite withAttribute(const Model& model, const NodeRef& op, const std::string& name, const std::string& text)
{
    static const Rule change{.name = "set-attribute", .fidelity = Fidelity::Lossy};
    const Graph& graph = model.graph(op.graph);
    const auto editable = editableAttributes(graph, op.node);
    const auto attribute = std::ranges::find(editable, name, &EditableAttribute::name);
    if (attribute == editable.end())
        fail("{} has no attribute '{}' that can be changed", graph.node(op.node).op, name);
    Node node = graph.node(op.node);
    node.attributes.set(name, parsed(graph, *attribute, *node.attributes.find(name), text));
    Edit edit = soundEdit(model, op.graph);
    edit.replace(op.node, graphdef::isGraphDef(graph) ? node : tflite::withRequiredVersion(graph, node));
    return finished(change, model, op.graph, std::move(edit));
}

Rewrite bypassed(const Model& model, const NodeRef& op)
{
    static const Rule change{.name = "bypass", .fidelity = Fidelity::Lossy};
    const Graph& graph = model.graph(op.graph);
    const Node& node = graph.node(op.node);
    const auto input = std::ranges::find_if(
        node.inputs, [&](ValueId id) { return id != noValue && storedWeights(graph, id) == noValue; });
    if (input == node.inputs.end() || node.outputs.empty() || node.outputs.front() == noValue)
        fail("{} has no computed input to pass on", node.op);
    if (std::any_of(node.outputs.begin() + 1, node.outputs.end(), [&](ValueId id) { return graph.isUsed(id); }))
        fail("several results of {} are in use", node.op);
    const ValueId result = node.outputs.front();
    const Value& from = graph.value(*input);
    const Value& to = graph.value(result);
    const bool isRescaled = from.type == to.type && !from.quantization.empty() && !to.quantization.empty();
    if (!sameEncoding(from, to) && !isRescaled)
        fail("it turns {} into {}{}", typeText(from.declaredType()), typeText(to.declaredType()),
             from.type.dtype == to.type.dtype ? " with another scale" : "");
    if (!Edit::canMerge(graph, result, *input) && !isRescaled)
        fail("it is all that lies between '{}' and '{}'", labelOf(graph, *input), labelOf(graph, result));

    Edit edit = soundEdit(model, op.graph);
    edit.placeAt(op.node);
    edit.remove(op.node);
    // Its readers were made for its scale.
    if (!sameEncoding(from, to) || !Edit::canMerge(graph, result, *input))
        addConversion(edit, *input, result);
    else
        edit.merge(result, *input);
    return finished(change, model, op.graph, std::move(edit));
}

Rewrite withConstant(const Model& model, const TensorRef& constant, const Tensor& numbers)
{
    static const Rule change{.name = "replace-constant", .fidelity = Fidelity::Lossy};
    const Graph& graph = model.graph(constant.graph);
    const ValueId id = storedWeights(graph, constant.value);
    if (id == noValue || graph.value(id).storage != Storage::Plain)
        fail("'{}' is not a dense constant", labelOf(graph, constant.value));
    Edit edit = soundEdit(model, constant.graph);
    edit.replace(id, constantWith(graph, id, numbers));
    return finished(change, model, constant.graph, std::move(edit));
}

} // namespace graft::edits
