#include "tests/support/onnx_models.h"

#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/notation/expression.h"
#include "tests/support/support.h"

#include <random>

namespace graft::test {
namespace {

using notation::Expression;
using onnx::MessageWriter;

class OnnxLines {
public:
    explicit OnnxLines(MessageWriter& graph) : m_graph(graph) {}

    void add(std::string_view line, bool isLast)
    {
        const std::size_t mark = line.find_first_of(":~=");
        const auto names = wordsOf(trimmed(line.substr(0, mark)));
        const std::string_view rest = trimmed(line.substr(mark + 1));
        if (line[mark] == ':')
            return addInput(names.front(), wordsOf(rest));
        if (line[mark] == '~')
            return addWeights(std::string(names.front()), wordsOf(rest));
        addNode(notation::parse(rest), {names.begin(), names.end()});
        for (const std::string_view name : isLast ? names : std::vector<std::string_view>()) {
            MessageWriter info;
            info.addText(onnx::InfoField::Name, name);
            m_graph.addMessage(onnx::GraphField::Output, info);
        }
    }

private:
    void addInput(std::string_view name, const std::vector<std::string_view>& words)
    {
        using onnx::TypeField;
        int code = 1;
        while (nameOf(onnx::dtypeOf(code)) != words.front())
            ++code;
        MessageWriter shape;
        for (const std::string_view word : std::span(words).subspan(1)) {
            MessageWriter size;
            word.front() > '9' ? size.addText(TypeField::Symbol, word)
                               : size.addInteger(TypeField::Size, std::stoll(std::string(word)));
            shape.addMessage(TypeField::Dim, size);
        }
        std::array<MessageWriter, 3> nested;
        auto& [tensor, type, info] = nested;
        tensor.addInteger(TypeField::Element, code);
        tensor.addMessage(TypeField::Shape, shape);
        type.addMessage(TypeField::Tensor, tensor);
        info.addText(onnx::InfoField::Name, name);
        info.addMessage(onnx::InfoField::Type, type);
        m_graph.addMessage(onnx::GraphField::Input, info);
    }

    std::string addConstant(const Value& value)
    {
        m_graph.addMessage(onnx::GraphField::Initializer, onnx::writeTensor(value, value.name, m_weights));
        return value.name;
    }

    void addWeights(const std::string& name, const std::vector<std::string_view>& words)
    {
        Shape shape;
        for (const std::string_view word : words)
            shape.push_back(std::stoll(std::string(word)));
        std::vector<float> numbers(static_cast<std::size_t>(staticCount(shape)));
        std::ranges::generate(numbers, [&] { return static_cast<float>(m_engine() % 1000) / 1000 - 0.5F; });
        addConstant(floatConstant(name, shape, numbers));
    }

    std::string nameFor(const Expression& part)
    {
        static const std::map<std::string, DType> wrappers{
            {"Float", DType::Float32}, {"Int32", DType::Int32}, {"Int8", DType::Int8}, {"UInt8", DType::UInt8}};
        if (part.form == Expression::Form::Name || part.form == Expression::Form::AtHand)
            return part.form == Expression::Form::Name ? part.name : "";
        const auto [entry, isNew] = m_names.try_emplace(notation::print(part), fmt::format("t{}", m_names.size()));
        const std::string& name = entry->second;
        const bool isWrapped = wrappers.contains(part.name);
        if (isNew && (isWrapped || part.form == Expression::Form::Numbers))
            addConstant(constantLike({.type = {isWrapped ? wrappers.at(part.name) : DType::Int64}},
                                     (isWrapped ? part.inputs.at(0) : part).literal, name));
        else if (isNew)
            addNode(part, {name});
        return name;
    }

    static Attributes::Value valueOf(const std::string& text)
    {
        if (text.front() > '9' && text.front() != '[')
            return text;
        const Literal literal = notation::parse(text).literal;
        if (literal.shape.empty())
            return contains(text, '.') || contains(text, 'e') ? Attributes::Value(literal.numbers.front())
                                                              : std::int64_t{std::llround(literal.numbers.front())};
        return contains(text, '.') ? Attributes::Value(literal.numbers)
                                   : Ints(literal.numbers.begin(), literal.numbers.end());
    }

    void addNode(const Expression& op, const std::vector<std::string>& outputs)
    {
        using onnx::NodeField;
        MessageWriter node;
        for (const Expression& input : op.inputs)
            node.addText(NodeField::Input, nameFor(input));
        for (const std::string& output : outputs)
            node.addText(NodeField::Output, output);
        node.addText(NodeField::Op, op.name);
        for (const auto& [name, text] : op.settings)
            node.addMessage(NodeField::Attribute,
                            onnx::writeAttribute({name, name == "equation" ? text : valueOf(text)}, m_weights));
        m_graph.addMessage(onnx::GraphField::Node, node);
    }

    MessageWriter& m_graph;
    onnx::WeightFiles m_files;
    onnx::WeightWriter m_weights{m_files, ""};
    std::map<std::string, std::string> m_names;
    std::mt19937 m_engine{1}; // NOLINT(cert-msc32-c, cert-msc51-cpp)
};

} // namespace

OnnxText::OnnxText(int opset, std::string_view lines)
{
    MessageWriter entry;
    entry.addInteger(onnx::PairField::Value, opset);
    model.addInteger(onnx::ModelField::IrVersion, 8);
    model.addMessage(onnx::ModelField::Opset, entry);
    graph.addText(onnx::GraphField::Name, "main");
    for (OnnxLines writer(graph); !lines.empty();) {
        const std::string_view line = lines.substr(0, lines.find(';'));
        lines.remove_prefix(std::min(lines.size(), line.size() + 1));
        writer.add(line, lines.empty());
    }
}

Buffer OnnxText::bytes() const
{
    onnx::MessageWriter whole = model;
    whole.addMessage(onnx::ModelField::Graph, graph);
    return joined(std::move(whole).pieces());
}

Model OnnxText::read() const
{
    return onnx::read(bytes(), "model.onnx").value();
}

std::string opsOf(const Model& model)
{
    std::string ops;
    for (const NodeId id : model.graph(0).order())
        ops += (ops.empty() ? "" : " ") + model.graph(0).node(id).op;
    return ops;
}

} // namespace graft::test
