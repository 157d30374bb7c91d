#include "core/edits/edits.h"

#include "core/edits/follow_shapes.h"
#include "core/graph/lists.h"

#include <charconv>

namespace graft::edits {
namespace {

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
    const std::size_t index = shapes.at(0).input.graph;
    requireOwnInterface(model, index);
    const Graph& before = model.graph(index);
    Edit edit(before);
    bool takesNewSizes = false;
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
        Value reshaped = reshapedValue(before.value(input.value), shape);
        // An application that does not resize the input still gets the old size.
        if (dynamicCount(shape) > 0)
            reshaped.nominalShape = before.value(input.value).concreteShape();
        edit.replace(input.value, std::move(reshaped));
        takesNewSizes |= type.ranked && type.rank() == shape.size() &&
                         !std::ranges::equal(type.shape, shape, [](std::int64_t old, std::int64_t size) {
                             return old < 0 || old == size;
                         });
    }
    followShapes(edit, before, Constants::Follow);
    const Graph after = std::move(edit).commit();
    Replacement replacement{model, model.withGraph(index, after), index, {}, takesNewSizes};
    if (auto adapter = pinningAdapter(model, index, after))
        replacement.adapters.push_back(std::move(*adapter));
    else
        replacement.takesNewSizes = true;
    return replacing("set-shape", Fidelity::Interface, std::move(replacement));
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
