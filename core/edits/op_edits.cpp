#include "core/edits/edits.h"

#include "core/edits/follow_shapes.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/stored_numbers.h"
#include "core/graph/validate.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace graft::edits {
namespace {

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
                         const std::string& typed)
{
    const std::string* choice = findNamed(attribute.choices, typed);
    const std::string& text = choice ? *choice : typed;
    if (!attribute.choices.empty() && !choice)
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
    return graph.dialect().choicesOf(attribute.name).at(static_cast<std::size_t>(choice - attribute.choices.data()));
}

Edit soundEdit(const Model& model, std::size_t graph)
{
    if (const auto defect = findDefect(model.graph(graph)))
        fail("{}", *defect);
    return Edit(model.graph(graph));
}

Rewrite finished(std::string_view name, const Model& model, std::size_t index, Edit edit)
{
    const Graph& before = model.graph(index);
    followShapes(edit, before, Constants::Stay);
    const Graph after = std::move(edit).commit();
    if (isCalled(model, index) &&
        !std::ranges::all_of(before.outputs(), [&](ValueId id) { return before.type(id) == after.type(id); }))
        fail("it would change the outputs of a subgraph that another op runs");
    return replacing(name, Fidelity::Lossy, {model, model.withGraph(index, after), index});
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
    // Other integers could be the stored numbers or the real ones.
    if (!isFloat(tensor.dtype) && !isFloat(dtype) && !value.quantization.empty())
        fail("the file holds {}, and the constant is {} with a scale. Give floats, or {}", nameOf(tensor.dtype),
             nameOf(dtype), nameOf(dtype));
    value.data = storedExactly(tensor, value);
    return value;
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
        std::vector<std::string> choices;
        for (const Attributes::Value& choice : graph.dialect().choicesOf(name))
            choices.push_back(attributeText(choice));
        if (const auto* list = std::get_if<Ints>(&value))
            editable.push_back({name, fmt::format("{}", fmt::join(*list, ", "))});
        else if (std::holds_alternative<bool>(value))
            editable.push_back({name, attributeText(value), {"false", "true"}});
        else if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value))
            editable.push_back({name, attributeText(value)});
        else if (contains(choices, attributeText(value)))
            editable.push_back({name, attributeText(value), choices});
    }
    return editable;
}

Rewrite withAttribute(const Model& model, const NodeRef& op, const std::string& name, const std::string& text)
{
    const Graph& graph = model.graph(op.graph);
    const auto editable = editableAttributes(graph, op.node);
    const auto* attribute = findNamed(editable, name, &EditableAttribute::name);
    if (!attribute)
        fail("{} has no attribute '{}' that can be changed", graph.node(op.node).op, name);
    Node node = graph.node(op.node);
    node.attributes.set(attribute->name, parsed(graph, *attribute, *node.attributes.find(attribute->name), text));
    Edit edit = soundEdit(model, op.graph);
    edit.replace(op.node, graph.dialect().withAttributeAccepted(graph, op.node, std::move(node), attribute->name));
    return finished("set-attribute", model, op.graph, std::move(edit));
}

Rewrite bypassed(const Model& model, const NodeRef& op)
{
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
    return finished("bypass", model, op.graph, std::move(edit));
}

Rewrite withConstant(const Model& model, const TensorRef& constant, const Tensor& numbers)
{
    const Graph& graph = model.graph(constant.graph);
    const ValueId id = storedWeights(graph, constant.value);
    if (id == noValue || graph.value(id).storage != Storage::Plain)
        fail("'{}' is not a dense constant", labelOf(graph, constant.value));
    Edit edit = soundEdit(model, constant.graph);
    edit.replace(id, constantWith(graph, id, numbers));
    return finished("replace-constant", model, constant.graph, std::move(edit));
}

} // namespace graft::edits
