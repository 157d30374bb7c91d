#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/analysis.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/graph/validate.h"
#include "core/io/file.h"

#include <deque>

namespace graft::onnx {
namespace {

/// A graph on its way in. Its values are added last, once their types are inferred.
struct Scope {
    Buffer stored;
    std::deque<Value> values;
    std::deque<ValueExtra> extras;
    std::unordered_map<std::string, ValueId> ids;
    std::vector<Node> nodes;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// The names that it reads and does not define.
    std::vector<std::string> captured;
};

class Reader {
public:
    explicit Reader(std::shared_ptr<ModelExtra> model, int opset) : m_model(std::move(model)), m_opset(opset) {}

    Model read(const Buffer& graph) &&
    {
        readScope(graph);
        Model model;
        model.graphs.resize(m_scopes.size());
        finish(0, model);
        for (std::size_t index = 0; index < model.graphs.size(); ++index) {
            m_model->graphs.push_back(model.graphs[index]);
            if (const auto defect = findDefect(model.graph(index)))
                warn(model.warnings, "malformed", "Subgraph {} cannot be rewritten: {}.", index, *defect);
        }
        model.source = m_model->stored;
        model.native = m_model;
        return model;
    }

private:
    ValueId add(Scope& scope, Value value)
    {
        if (++m_tensors > limits::tensors)
            fail("it has more tensors than Graft's limit of {}", limits::tensors);
        const auto id = idAt<ValueId>(scope.values.size());
        if (!value.name.empty() && !scope.ids.emplace(value.name, id).second)
            fail("two tensors are named '{}'", value.name);
        scope.values.push_back(std::move(value));
        scope.extras.emplace_back().model = m_model;
        return id;
    }

    ValueId addUntyped(Scope& scope, const std::string& name)
    {
        return add(scope, {.name = name, .type = Declared().type});
    }

    ValueId named(Scope& scope, const std::string& name)
    {
        if (const auto found = scope.ids.find(name); found != scope.ids.end())
            return found->second;
        return name.empty() ? noValue : addUntyped(scope, scope.captured.emplace_back(name));
    }

    void addConstant(Scope& scope, const Buffer& tensor, bool isSparse, const std::string& name = {})
    {
        Value value =
            isSparse ? readSparseTensor(tensor, m_model->weightFiles) : readTensor(tensor, m_model->weightFiles);
        value.name = name.empty() ? value.name : name;
        add(scope, std::move(value));
        scope.extras.back().tensor = tensor;
        scope.extras.back().isSparse = isSparse;
    }

    /// False for one that has to stay a node.
    bool addConstantNode(Scope& scope, const Node& node, const std::string& name)
    {
        const Attributes::Value& value = node.attributes.entries().front().value;
        const auto* stored = std::get_if<Buffer>(&value);
        if (const Field tensor = stored ? fieldOf(*stored, AttributeField::Tensor) : Field(); tensor.number != 0)
            addConstant(scope, tensor.payload, false, name);
        else if (const auto* real = std::get_if<double>(&value))
            add(scope, floatConstant(name, {}, {static_cast<float>(*real)}));
        else if (const auto* reals = std::get_if<std::vector<double>>(&value))
            add(scope, floatConstant(name, {std::ssize(*reals)}, {reals->begin(), reals->end()}));
        else if (const auto* integer = std::get_if<std::int64_t>(&value))
            add(scope, int64Constant(name, {}, {*integer}));
        else if (const auto* integers = std::get_if<Ints>(&value))
            add(scope, int64Constant(name, {std::ssize(*integers)}, *integers));
        else
            return false;
        return true;
    }

    /// Its inputs come later, since a node may precede those that it reads.
    void addNode(Scope& scope, const Buffer& stored)
    {
        Node node;
        const auto extra = std::make_shared<NodeExtra>();
        std::vector<std::string> outputs;
        forEachField(stored, [&](const Field& field) {
            if (field.number == NodeField::Output)
                outputs.push_back(field.text());
            else if (field.number == NodeField::Op)
                node.op = field.text();
            else if (field.number == NodeField::Domain && field.text() != "ai.onnx")
                extra->domain = field.text();
            else if (field.number == NodeField::Attribute)
                addAttribute(node, *extra, field.payload);
        });
        while (outputs.size() > 1 && outputs.back().empty())
            outputs.pop_back();
        if (node.op == "Constant" && extra->domain.empty() && outputs.size() == 1 && !outputs[0].empty() &&
            node.attributes.entries().size() == 1 && addConstantNode(scope, node, outputs[0]))
            return;
        for (const std::string& name : outputs) {
            node.outputs.push_back(addUntyped(scope, name));
            scope.extras.back().isOmitted = name.empty();
        }
        extra->stored = stored;
        extra->model = m_model;
        m_extras.push_back(extra);
        node.native = extra;
        scope.nodes.push_back(std::move(node));
    }

    void addAttribute(Node& node, NodeExtra& extra, const Buffer& stored)
    {
        constexpr std::size_t mostAttributes = 1000;
        auto [name, value] = readAttribute(stored);
        const bool isOther = std::holds_alternative<Buffer>(value);
        if (node.attributes.entries().size() == mostAttributes ||
            (isOther && fieldOf(stored, AttributeField::Graphs).number != 0))
            fail("an op has over {} attributes, or a list of graphs in one", mostAttributes);
        if (const Field graph = isOther ? fieldOf(stored, AttributeField::Graph) : Field(); graph.number != 0)
            extra.bodies.push_back({name, readScope(graph.payload)});
        else
            node.attributes.set(name, std::move(value));
    }

    void connect(Scope& scope, Node& node, NodeExtra& extra)
    {
        forEachField(extra.stored, [&](const Field& field) {
            if (field.number == NodeField::Input)
                node.inputs.push_back(named(scope, field.text()));
        });
        while (extra.bodies.empty() && !node.inputs.empty() && node.inputs.back() == noValue)
            node.inputs.pop_back();
        std::vector<std::string> captured;
        for (const NodeExtra::Body& body : extra.bodies)
            append(captured, m_scopes[body.graph].captured);
        sortUnique(captured);
        extra.captures = captured.size();
        for (const std::string& name : captured) {
            node.inputs.push_back(named(scope, name));
            for (const NodeExtra::Body& each : extra.bodies) {
                Scope& body = m_scopes[each.graph];
                body.inputs.push_back(std::ranges::binary_search(body.captured, name) ? body.ids.at(name)
                                                                                      : addUntyped(body, {}));
            }
        }
        node.kind = kindOf(node, m_opset);
    }

    void declare(Scope& scope, const Field& field)
    {
        const std::string name = fieldOf(field.payload, InfoField::Name).text();
        const auto found = scope.ids.find(name);
        ValueId id = found == scope.ids.end() ? noValue : found->second;
        if (field.number == GraphField::Output && name.empty())
            fail("one of its outputs has no name");
        if (field.number == GraphField::Output)
            id = scope.outputs.emplace_back(named(scope, name));
        else if (field.number == GraphField::Input && (id == noValue || !scope.values[indexOf(id)].data))
            id = scope.inputs.emplace_back(addUntyped(scope, name));
        if (id == noValue || scope.values[indexOf(id)].data)
            return;
        ValueExtra& extra = scope.extras[indexOf(id)];
        if (field.number == GraphField::ValueInfo ? !extra.info.empty()
                                                  : field.number == GraphField::Output && contains(scope.inputs, id))
            return;
        Declared declared = readValueInfo(field.payload);
        scope.values[indexOf(id)].type = std::move(declared.type);
        extra.info = field.payload;
        if (field.number == GraphField::Input)
            extra.sizeNames = std::move(declared.sizeNames);
    }

    std::size_t readScope(const Buffer& graph)
    {
        const std::size_t index = m_scopes.size();
        Scope& scope = m_scopes.emplace_back(Scope{graph});
        const auto each = [&](int number, const std::function<void(const Field&)>& visit) {
            forEachField(graph, [&](const Field& field) { field.number == number ? visit(field) : void(); });
        };
        each(GraphField::Initializer, [&](const Field& field) { addConstant(scope, field.payload, false); });
        each(GraphField::Sparse, [&](const Field& field) { addConstant(scope, field.payload, true); });
        each(GraphField::Input, [&](const Field& field) { declare(scope, field); });
        const std::size_t first = m_extras.size();
        each(GraphField::Node, [&](const Field& field) { addNode(scope, field.payload); });
        for (std::size_t number = 0; number < scope.nodes.size(); ++number)
            connect(scope, scope.nodes[number], *m_extras[first + number]);
        m_extras.resize(first);
        for (const int number : {GraphField::Output, GraphField::ValueInfo})
            each(number, [&](const Field& field) { declare(scope, field); });
        std::ranges::sort(scope.captured);
        return index;
    }

    /// With the types that the file declares, in an order that can run if there is one.
    Graph assembled(Scope& scope) const
    {
        const auto extra = std::make_shared<GraphExtra>();
        extra->stored = scope.stored;
        extra->model = m_model;
        Edit edit{Graph(dialect(m_opset), fieldOf(scope.stored, GraphField::Name).text(), extra)};
        for (std::size_t index = 0; index < scope.values.size(); ++index) {
            scope.extras[index].typeAsRead = scope.values[index].type;
            scope.values[index].native = std::make_shared<const ValueExtra>(std::move(scope.extras[index]));
            edit.adopt(idAt<ValueId>(index), std::make_shared<const Value>(std::move(scope.values[index])));
        }
        for (Node& node : scope.nodes)
            edit.addNode(std::move(node));
        edit.setInterface(scope.inputs, scope.outputs);
        scope = {};
        try {
            if (findDefect(edit.graph()))
                return Edit(edit).commit();
        } catch (const Error&) {
            // It opens all the same, with a warning.
        }
        return std::move(edit).assembled();
    }

    void finish(std::size_t index, Model& model)
    {
        Edit edit(assembled(m_scopes[index]));
        const Graph& graph = edit.graph();
        Analysis analysis(graph);
        for (const NodeId id : graph.order()) {
            const Node& node = graph.node(id);
            for (const NodeExtra::Body& body : extraOf(node).bodies) {
                Scope& inner = m_scopes[body.graph];
                for (std::size_t back = 1; back <= extraOf(node).captures; ++back)
                    inner.values[indexOf(*(inner.inputs.end() - static_cast<std::ptrdiff_t>(back)))].type =
                        graph.type(node.inputs[node.inputs.size() - back]);
                finish(body.graph, model);
            }
            analysis.inferOrTrustFile(node);
            for (const ValueId output : node.outputs)
                retype(edit, output, analysis.of(output).type());
        }
        model.graphs[index] = std::make_shared<const Graph>(std::move(edit).assembled());
    }

    static void retype(Edit& edit, ValueId id, TensorType type)
    {
        if (edit.graph().type(id) == type)
            return;
        Value value = edit.graph().value(id);
        if (!extraOf(value).info.empty()) {
            const auto extra = std::make_shared<ValueExtra>(extraOf(value));
            extra->typeAsRead = type;
            value.native = extra;
        }
        value.type = std::move(type);
        edit.replace(id, std::move(value));
    }

    std::shared_ptr<ModelExtra> m_model;
    int m_opset;
    std::deque<Scope> m_scopes;
    /// Of the nodes that are not connected yet, innermost graph last.
    std::vector<std::shared_ptr<NodeExtra>> m_extras;
    std::int64_t m_tensors = 0;
};

} // namespace

std::optional<Model> read(const Buffer& file, const std::filesystem::path& path)
{
    constexpr char versionTag = ModelField::IrVersion << 3;
    // A SavedModel starts like that too, with the version 1.
    const bool isMeant = extensionOf(path) == ".onnx" && file.text().starts_with(versionTag);
    if (file.size() > INT32_MAX && isMeant)
        fail("an ONNX file cannot have over 2 GB. Its weights must be external data");
    Field graph;
    try {
        if (const Field version = file.size() > INT32_MAX ? Field() : fieldOf(file, ModelField::IrVersion);
            version.scalar != 0)
            graph = fieldOf(file, ModelField::Graph);
    } catch (const Error&) {
        if (isMeant)
            throw;
    }
    if (!graph.isDelimited)
        return std::nullopt;
    std::int64_t opset = 1;
    forEachField(file, [&](const Field& field) {
        if (field.number == ModelField::Opset &&
            contains(std::array{"", "ai.onnx"}, fieldOf(field.payload, PairField::Key).text()))
            opset = fieldOf(field.payload, PairField::Value).integer();
    });
    const auto model = std::make_shared<ModelExtra>();
    model->stored = file;
    model->weightFiles = WeightFiles(file, path);
    constexpr std::int64_t farFuture = 1000;
    return Reader(model, static_cast<int>(std::clamp<std::int64_t>(opset, 1, farFuture))).read(graph.payload);
}

} // namespace graft::onnx
