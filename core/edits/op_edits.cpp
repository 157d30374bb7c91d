#include "core/edits/edits.h"

#include "core/edits/finishing.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/graph/stored_numbers.h"

#include <fmt/format.h>
#include <ranges>

namespace graft::edits {
namespace {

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

ValueId denseConstant(const Model& model, const TensorRef& constant)
{
    const Graph& graph = model.graph(constant.graph);
    const ValueId id = storedWeights(graph, constant.value);
    if (id == noValue || graph.value(id).storage != Storage::Plain)
        fail("'{}' is not a dense constant", labelOf(graph, constant.value));
    return id;
}

void bypass(Edit& edit, NodeId op)
{
    const Graph& graph = edit.graph();
    const Node node = graph.node(op);
    const auto input = std::ranges::find_if(
        node.inputs, [&](ValueId id) { return id != noValue && storedWeights(graph, id) == noValue; });
    if (input == node.inputs.end() || node.outputs.empty() || node.outputs.front() == noValue)
        fail("{} has no computed input to pass on", node.op);
    if (std::any_of(node.outputs.begin() + 1, node.outputs.end(), [&](ValueId id) { return graph.isUsed(id); }))
        fail("several results of {} are in use", node.op);
    const ValueId result = node.outputs.front();
    const Value from = graph.value(*input);
    const Value to = graph.value(result);
    const bool isRescaled = from.type == to.type && !from.quantization.empty() && !to.quantization.empty();
    if (!sameEncoding(from, to) && !isRescaled)
        fail("it turns {} into {}{}", typeText(from.declaredType()), typeText(to.declaredType()),
             from.type.dtype == to.type.dtype ? " with another scale" : "");
    if (!Edit::canMerge(graph, result, *input) && !isRescaled)
        fail("it is all that lies between '{}' and '{}'", labelOf(graph, *input), labelOf(graph, result));

    edit.placeAt(op);
    edit.remove(op);
    // Its readers were made for its scale.
    if (!sameEncoding(from, to) || !Edit::canMerge(graph, result, *input))
        addConversion(edit, *input, result);
    else
        edit.merge(result, *input);
}

} // namespace

Rewrite withAttribute(const Model& model, const NodeRef& op, const std::string& name, const std::string& text)
{
    const Graph& graph = model.graph(op.graph);
    const auto editable = editableAttributes(graph, op.node);
    const auto* attribute = findNamed(editable, name, &EditableAttribute::name);
    if (!attribute)
        fail("{} has no attribute '{}' that can be changed", graph.node(op.node).op, name);
    NamedAttribute changed{attribute->name,
                           *typedAttributesOf(graph.dialect(), graph.node(op.node)).find(attribute->name)};
    changed.value = parsedLike(graph.dialect(), changed, text);
    Edit edit(soundGraph(model, op.graph));
    if (Node node = graph.node(op.node); node.attributes.find(changed.name)) {
        node.attributes.set(changed.name, changed.value);
        edit.replace(op.node, graph.dialect().withAttributeAccepted(graph, op.node, std::move(node), changed.name));
    } else {
        graph.dialect().setPackedOption(edit, op.node, changed);
    }
    return finished("set-attribute", model, op.graph, std::move(edit));
}

Rewrite bypassed(const Model& model, std::size_t graph, const std::vector<NodeId>& ops)
{
    Edit edit(soundGraph(model, graph));
    const std::unordered_set chosen(ops.begin(), ops.end());
    // From the bottom up, so that what only fed a bypassed op is gone by its turn.
    for (const NodeId id : model.graph(graph).order() | std::views::reverse) {
        if (chosen.contains(id) && edit.graph().has(id)) {
            bypass(edit, id);
            edit.sweep();
        }
    }
    return finished("bypass", model, graph, std::move(edit));
}

Rewrite withConstant(const Model& model, const TensorRef& constant, const Tensor& numbers)
{
    const ValueId id = denseConstant(model, constant);
    Edit edit(soundGraph(model, constant.graph));
    edit.replace(id, constantWith(edit.graph(), id, numbers));
    return finished("replace-constant", model, constant.graph, std::move(edit));
}

Rewrite withElements(const Model& model, const TensorRef& constant, const std::map<std::size_t, double>& numbers)
{
    const ValueId id = denseConstant(model, constant);
    const auto old = constantOf(model.graph(constant.graph), id);
    if (!old || bitWidth(old->value().type.dtype) < 8)
        fail("single numbers of this type cannot be changed");
    const Value& value = old->value();
    const Quantization& scales = value.quantization;
    std::string bytes(value.data.value().text());
    for (const auto& [index, number] : numbers) {
        if (index >= old->size())
            fail("the constant has {} numbers, so there is no number {}", old->size(), index);
        const std::size_t channel =
            scales.isPerAxis() ? index / strideOf(old->shape(), scales.axis) % scales.scales.size() : 0;
        Value like{.type = {value.type.dtype}};
        if (!scales.empty())
            like.quantization = {{scales.scales[channel]}, {scales.zeroPoint(channel)}};
        const Buffer stored = constantLike(like, {{number}}, {}).data.value();
        bytes.replace(index * stored.size(), stored.size(), stored.text());
    }
    return withConstant(model, constant, {value.type.dtype, old->shape(), Buffer::ofText(bytes)});
}

} // namespace graft::edits
