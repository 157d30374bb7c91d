#pragma once

#include "core/formats/graphdef/format.h"
#include "core/session/command.h"
#include "tests/support/support.h"

#include <fmt/format.h>

#include <cmath>

/// Frozen graphs for tests, written as the text of a .pbtxt file.
namespace graft::test::frozen {

using Floats = std::vector<float>;

inline std::string attr(std::string_view key, std::string_view value)
{
    return fmt::format(R"( attr {{ key: "{}" value {{ {} }} }})", key, value);
}

inline std::string intAttr(std::string_view key, std::int64_t number)
{
    return attr(key, fmt::format("i: {}", number));
}

inline std::string listAttr(std::string_view key, const Ints& numbers)
{
    return attr(key, fmt::format("list {{ i: [{}] }}", fmt::join(numbers, ", ")));
}

inline std::string textAttr(std::string_view key, std::string_view text)
{
    return attr(key, fmt::format(R"(s: "{}")", text));
}

inline std::string sliding(const Ints& strides = {1, 1, 1, 1}, std::string_view padding = "SAME")
{
    return listAttr("strides", strides) + textAttr("padding", padding);
}

inline std::string between(float min, float max)
{
    return attr("min", fmt::format("f: {}", min)) + attr("max", fmt::format("f: {}", max));
}

/// Numbers from -1 to 1 in no simple order, so that a mix-up of axes shows.
inline Floats wave(const Shape& shape)
{
    Floats numbers(static_cast<std::size_t>(elementCount(shape).value()));
    for (std::size_t index = 0; index < numbers.size(); ++index)
        numbers[index] = static_cast<float>(std::sin(1.7 * static_cast<double>((index + 1) * (index + 2))));
    return numbers;
}

inline Model parsed(std::string_view file)
{
    return graphdef::read(Buffer::ofText(file)).value();
}

inline std::string written(const Model& model, graphdef::Encoding encoding = graphdef::Encoding::Text)
{
    return std::string(graphdef::write(model, encoding).text());
}

/// Each call adds a node and returns its name.
class Text {
public:
    std::string node(const std::string& name, std::string_view op, const std::vector<std::string>& inputs = {},
                     std::string_view fields = {})
    {
        m_text += fmt::format(R"(node {{ name: "{}" op: "{}")", name, op);
        for (const std::string& input : inputs)
            m_text += fmt::format(R"( input: "{}")", input);
        m_text += fmt::format("{} }}\n", fields);
        return name;
    }

    /// An op on floats.
    std::string op(const std::string& name, std::string_view op, const std::vector<std::string>& inputs,
                   const std::string& fields = {})
    {
        return node(name, op, inputs, attr("T", "type: DT_FLOAT") + fields);
    }

    /// The input "x", which has no rank if it has no shape.
    std::string input(const std::optional<Shape>& shape)
    {
        return node("x", "Placeholder", {},
                    attr("dtype", "type: DT_FLOAT") +
                        attr("shape", "shape {" + (shape ? dimensions(*shape) : "unknown_rank: true") + "}"));
    }

    std::string floats(const std::string& name, const Shape& shape, const Floats& numbers,
                       const std::string& fields = {})
    {
        return constant(name, "DT_FLOAT", shape, fmt::format("float_val: [{}]", fmt::join(numbers, ", ")), fields);
    }

    std::string weights(const std::string& name, const Shape& shape) { return floats(name, shape, wave(shape)); }

    std::string ints(const std::string& name, const Ints& numbers, const std::optional<Shape>& shape = {})
    {
        return constant(name, "DT_INT32", shape.value_or(Shape{std::ssize(numbers)}),
                        fmt::format("int_val: [{}]", fmt::join(numbers, ", ")));
    }

    std::string conv(const std::string& name, const std::string& from, const Shape& filter,
                     const std::string& window = sliding())
    {
        return op(name, "Conv2D", {from, weights(name + "/w", filter)}, window);
    }

    const std::string& text() const { return m_text; }
    Model model() const { return parsed(m_text); }
    Graph graph() const { return model().graph(0); }

private:
    static std::string dimensions(const Shape& shape)
    {
        std::string text;
        for (const std::int64_t size : shape)
            text += fmt::format(" dim {{ size: {} }}", size);
        return text;
    }

    std::string constant(const std::string& name, const std::string& dtype, const Shape& shape, std::string_view list,
                         const std::string& fields = {})
    {
        return node(name, "Const", {},
                    fields + attr("dtype", "type: " + dtype) +
                        attr("value", fmt::format("tensor {{ dtype: {} tensor_shape {{{} }} {} }}", dtype,
                                                  dimensions(shape), list)));
    }

    std::string m_text;
};

inline ValueId valueNamed(const Graph& graph, std::string_view name)
{
    for (const ValueId id : graph.values()) {
        if (graph.value(id).name == name)
            return id;
    }
    fail("nothing is named '{}'", name);
}

/// In the order of execution.
inline std::vector<Node> nodesOf(const Graph& graph, std::string_view op)
{
    std::vector<Node> nodes;
    for (const NodeId id : graph.order()) {
        if (graph.node(id).op == op)
            nodes.push_back(graph.node(id));
    }
    return nodes;
}

/// The names of the ops, in the order of execution.
inline QString opNames(const Graph& graph)
{
    std::string names;
    for (const NodeId id : graph.order())
        names += graph.node(id).op + " ";
    return QString::fromStdString(names).trimmed();
}

/// The .tflite file, read again.
inline Model converted(const Model& model)
{
    return reloaded(conversionOf(model).result);
}

struct Array {
    Shape shape;
    Floats numbers;
};

/// The first output of a .tflite model on LiteRT.
inline Array resultOf(const Model& model, const Array& input)
{
    const Sample sample{{DType::Float32, input.shape, Buffer::of(input.numbers)}};
    const Tensor result = runtime().run(model, entryOf(model), {sample}, Kernels::Builtin, {}).at(0).at(0);
    Array array{result.shape, Floats(result.data.size() / sizeof(float))};
    for (std::size_t index = 0; index < array.numbers.size(); ++index)
        array.numbers[index] = result.data.load<float>(index * sizeof(float));
    return array;
}

/// Empty if they are equal but for rounding.
inline QString mismatch(const Array& got, const Array& wanted)
{
    if (got.shape != wanted.shape || got.numbers.size() != wanted.numbers.size())
        return QString::fromStdString(shapeText(got.shape) + " instead of " + shapeText(wanted.shape));
    for (std::size_t index = 0; index < got.numbers.size(); ++index) {
        if (!(std::abs(got.numbers[index] - wanted.numbers[index]) < 1e-4F))
            return QString::fromStdString(
                fmt::format("{} instead of {} at {}", got.numbers[index], wanted.numbers[index], index));
    }
    return {};
}

} // namespace graft::test::frozen
