#include "core/edits/input_shape.h"

#include "core/edits/follow_shapes.h"
#include "core/graph/lists.h"

#include <charconv>

namespace graft::edits {
namespace {

/// How often a tensor's old form fits into its new one along the first axis, if that is all that differs.
std::optional<std::int64_t> batchFactor(const Value& was, const Value& is)
{
    Shape old = was.concreteShape();
    const Shape& shape = is.type.shape;
    if (!is.type.isStatic() || old.size() != shape.size() || (!old.empty() && (old[0] <= 0 || shape[0] % old[0] != 0)))
        return std::nullopt;
    const std::int64_t factor = old.empty() ? 1 : shape[0] / std::exchange(old[0], shape[0]);
    return old == shape ? std::optional(factor) : std::nullopt;
}

/// A larger batch of the same samples must give the same results, repeated.
std::optional<Model> batchAdapter(const Model& model, std::size_t index, const Graph& after)
{
    constexpr std::int64_t mostCopies = 256;
    const Graph& before = model.graph(index);
    Edit edit(before);
    std::vector<ValueId> ends = before.inputs();
    append(ends, before.outputs());
    for (const ValueId input : before.inputs()) {
        Value fixed = before.value(input);
        fixed.type.shape = fixed.concreteShape();
        edit.replace(input, std::move(fixed));
    }
    edit.placeAt(before.order().empty() ? noNode : before.order().back());
    for (ValueId& end : ends) {
        const auto factor = batchFactor(before.value(end), after.value(end));
        if (!factor || *factor > mostCopies)
            return std::nullopt;
        if (*factor > 1)
            end = edit.add({Kind::Concat, std::vector(static_cast<std::size_t>(*factor), end), {.axes = {0}}},
                           after.shape(end), "repeated");
    }
    return adapterOf(model, index, std::move(edit), ends);
}

/// The model before takes the new shapes as it is, if they only pin or free its dynamic sizes.
std::optional<Model> pinningAdapter(const Model& model, std::size_t index, const Graph& after)
{
    const Graph& before = model.graph(index);
    const auto admits = [](std::int64_t old, std::int64_t size) { return old < 0 || size < 0 || old == size; };
    Edit edit(before);
    for (const ValueId input : before.inputs()) {
        const TensorType& type = before.type(input);
        if (type.ranked && !std::ranges::equal(type.shape, after.shape(input), admits))
            return std::nullopt;
        if (after.type(input).isStatic())
            edit.replace(input, after.value(input));
    }
    return adapterOf(model, index, edit);
}

} // namespace

Rewrite withInputShapes(const Model& model, const std::vector<NewShape>& shapes)
{
    static const Rule change{.name = "set-shape", .fidelity = Fidelity::Interface};
    const std::size_t index = shapes.at(0).input.graph;
    requireOwnInterface(model, index);
    const Graph& before = model.graph(index);
    Edit edit(before);
    for (const auto& [input, shape] : shapes) {
        const std::string name = labelOf(model.graph(input.graph), input.value);
        if (input.graph != index || !contains(before.inputs(), input.value))
            fail("'{}' is not an input{}", name, input.graph == index ? "" : " of the same subgraph");
        const TensorType& type = before.type(input.value);
        if (type.ranked && !type.shape.empty() && type.rank() != shape.size())
            fail("'{}' is {}, so its new shape needs {} sizes", name, shapeText(type.shape), type.rank());
        if (staticCount(shape) == 0 || staticCount(shape) > INT32_MAX ||
            std::ranges::any_of(shape, [](std::int64_t size) { return size < dynamicSize; }))
            fail("no input can have the shape {}", attributeText(shape));
        edit.replace(input.value, reshapedValue(before.value(input.value), shape));
    }
    followShapes(edit, before, Constants::Follow);
    const Graph after = std::move(edit).commit();
    auto adapter = pinningAdapter(model, index, after);
    if (!adapter)
        adapter = batchAdapter(model, index, after);
    const std::string whyNot = adapter ? "" : "the model before does not take inputs of this size";
    return replacing(change, {model, model.withGraph(index, after), index, std::move(adapter), whyNot});
}

Shape parseShape(std::string_view text)
{
    std::string spaced(text);
    std::ranges::replace_if(
        spaced, [](char c) { return contains(std::string_view(",x×[]()"), c); }, ' ');
    Shape shape;
    for (const std::string_view word : wordsOf(spaced)) {
        if (word.empty())
            continue;
        const auto [end, error] = std::from_chars(word.begin(), word.end(), shape.emplace_back(dynamicSize));
        if (word != "?" &&
            (error != std::errc() || end != word.end() || shape.back() < dynamicSize || shape.back() > INT32_MAX))
            fail("'{}' is not a shape, such as 1,224,224,3", text);
    }
    return shape;
}

} // namespace graft::edits
