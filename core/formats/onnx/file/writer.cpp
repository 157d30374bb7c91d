#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/format.h"
#include "core/graph/limits.h"
#include "core/graph/lists.h"
#include "core/io/mapped_file.h"

#include <unordered_set>

namespace graft::onnx {
namespace {

/// Protocol Buffers end at 2 GB.
constexpr std::int64_t mostBytesInside = 1'800'000'000;
/// From this version on, an initializer need not be an input.
constexpr std::int64_t oldestIrVersion = 4;

using Purpose = Conversion::Purpose;

/// One graph, in which every tensor has a name that no other in its scope has.
class GraphWriter {
public:
    GraphWriter(const Model& model, std::size_t index, WeightWriter& weights, Purpose use,
                const GraphWriter* outer = nullptr)
        : m_model(model),
          m_index(index),
          m_graph(model.graph(index)),
          m_weights(weights),
          m_use(use),
          m_outer(outer),
          m_depth(outer ? outer->m_depth + 1 : 0)
    {
    }

    /// `captured` are the outer names of its last inputs.
    MessageWriter write(std::vector<ValueId> inputs, const std::vector<ValueId>& outputs,
                        const std::vector<std::string>& captured = {})
    {
        if (captured.size() > inputs.size())
            fail("subgraph {} lacks inputs", m_index);
        for (std::size_t count = captured.size(); count > 0; --count, inputs.pop_back())
            m_names.emplace(inputs.back(), captured[count - 1]);
        const std::vector<ValueId> values = m_graph.values();
        for (const auto* list : std::initializer_list<const std::vector<ValueId>*>{&inputs, &outputs, &values})
            std::ranges::for_each(*list, std::bind_front(&GraphWriter::giveName, this));
        m_outputs = {outputs.begin(), outputs.end()};

        for (const NodeId id : m_graph.order())
            m_message.addMessage(GraphField::Node, writeNode(id));
        m_message.addText(GraphField::Name, m_graph.name().empty() ? "main" : m_graph.name());
        for (const ValueId id : inputs)
            m_message.addMessage(GraphField::Input, writeValueInfo(plain(id), m_names.at(id)));
        std::unordered_set<ValueId> taken;
        for (const ValueId id : outputs)
            addOutput(id, taken.insert(id).second);
        for (const ValueId id : values)
            addInner(id);
        using G = GraphField;
        if (const auto* extra = dynamic_cast<const GraphExtra*>(m_graph.native()); extra && m_use == Purpose::Export)
            m_message.copyExcept(extra->stored,
                                 {G::Node, G::Name, G::Initializer, G::Input, G::Output, G::ValueInfo, G::Sparse});
        return std::move(m_message);
    }

private:
    bool isTaken(const std::string& name) const
    {
        return m_taken.contains(name) || (m_outer && m_outer->isTaken(name));
    }

    std::string freshName(std::string name)
    {
        while (isTaken(name))
            name += fmt::format("_{}", m_taken.size());
        return *m_taken.insert(std::move(name)).first;
    }

    void giveName(ValueId id)
    {
        if (!m_names.contains(id))
            m_names.emplace(id, freshName(labelOf(m_graph, id)));
    }

    /// A run should not depend on the names that the file gives to sizes.
    Value plain(ValueId id) const
    {
        const Value& value = m_graph.value(id);
        return m_use == Purpose::Run && !m_outer && codeOf(value.type.dtype) != 0 ? Value{.type = value.type} : value;
    }

    void addOutput(ValueId id, bool isFirst)
    {
        std::string name = m_names.at(id);
        Value value = plain(id);
        if (m_use == Purpose::Run && !m_outer) {
            value.type = {value.type.dtype, {}, false};
            if (!isFirst || m_graph.producer(id) == noNode) {
                MessageWriter copy;
                copy.addText(NodeField::Input, name);
                copy.addText(NodeField::Output, name = freshName(name));
                copy.addText(NodeField::Op, "Identity");
                m_message.addMessage(GraphField::Node, copy);
            }
        }
        m_message.addMessage(GraphField::Output, writeValueInfo(value, name));
    }

    void addInner(ValueId id)
    {
        const Value& value = m_graph.value(id);
        const ValueExtra& extra = extraOf(value);
        const bool isSparse = extra.isSparse && value.storage == Storage::Encoded;
        if (value.data && (m_use == Purpose::Export || m_graph.isUsed(id) || m_outputs.contains(id)))
            m_message.addMessage(isSparse ? GraphField::Sparse : GraphField::Initializer,
                                 writeTensor(value, m_names.at(id), m_weights));
        else if (m_use == Purpose::Export && m_graph.producer(id) != noNode && !m_outputs.contains(id) &&
                 !extra.info.empty())
            m_message.addMessage(GraphField::ValueInfo, writeValueInfo(value, m_names.at(id)));
    }

    MessageWriter writeNode(NodeId id)
    {
        const Node& node = m_graph.node(id);
        const NodeExtra& extra = extraOf(node);
        MessageWriter message;
        std::vector<std::string> captured;
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const std::string name = node.inputs[slot] == noValue ? "" : m_names.at(node.inputs[slot]);
            slot + extra.captures < node.inputs.size() ? message.addText(NodeField::Input, name)
                                                       : captured.push_back(name);
        }
        for (const ValueId output : node.outputs) {
            const bool isOmitted =
                extraOf(m_graph.value(output)).isOmitted && !m_graph.isUsed(output) && !m_outputs.contains(output);
            message.addText(NodeField::Output, isOmitted ? "" : m_names.at(output));
        }
        // ONNX Runtime refuses two nodes of one name, and a rule may have copied one.
        const std::string name = m_use == Purpose::Run ? fmt::format("{}.{}", m_index, indexOf(id))
                                                       : fieldOf(extra.stored, NodeField::Name).text();
        if (!name.empty() && m_nodeNames.insert(name).second)
            message.addText(NodeField::Name, name);
        message.addText(NodeField::Op, node.op);
        addAttributes(message, node, captured);
        // Without a seed, ONNX Runtime takes one from the node's position, which any edit may change.
        if (m_use == Purpose::Run && node.op.starts_with("Random") && extra.domain.empty() &&
            !node.attributes.find("seed"))
            message.addMessage(
                NodeField::Attribute,
                writeAttribute({"seed", static_cast<double>(std::hash<std::string>()(labelOf(m_graph, id)) % 65536)},
                               m_weights));
        message.copyExcept(extra.stored,
                           {NodeField::Input, NodeField::Output, NodeField::Name, NodeField::Op, NodeField::Attribute});
        return message;
    }

    void addAttributes(MessageWriter& message, const Node& node, const std::vector<std::string>& captured)
    {
        const auto& bodies = extraOf(node).bodies;
        Attributes rest = node.attributes;
        forEachField(extraOf(node).stored, [&](const Field& field) {
            if (field.number != NodeField::Attribute)
                return;
            const NamedAttribute old = readAttribute(field.payload);
            if (const auto body = std::ranges::find(bodies, old.name, &NodeExtra::Body::attribute);
                body != bodies.end()) {
                MessageWriter attribute;
                attribute.copyExcept(field.payload, {AttributeField::Graph});
                attribute.addMessage(AttributeField::Graph, writeBody(body->graph, captured));
                message.addMessage(field.number, attribute);
            } else if (const auto* value = rest.find(old.name); value && *value == old.value) {
                m_weights.copy(message, MessageType::Node, field);
                rest.erase(old.name);
            }
        });
        for (const NamedAttribute& attribute : rest.entries())
            message.addMessage(NodeField::Attribute, writeAttribute(attribute, m_weights));
    }

    MessageWriter writeBody(std::size_t index, const std::vector<std::string>& captured)
    {
        if (index >= m_model.graphs.size() || m_depth > limits::nesting)
            fail("an op runs subgraph {}, which the model does not have", index);
        const Graph& body = m_model.graph(index);
        return GraphWriter(m_model, index, m_weights, m_use, this).write(body.inputs(), body.outputs(), captured);
    }

    const Model& m_model;
    std::size_t m_index;
    const Graph& m_graph;
    WeightWriter& m_weights;
    Purpose m_use;
    const GraphWriter* m_outer;
    int m_depth;
    MessageWriter m_message;
    std::unordered_map<ValueId, std::string> m_names;
    std::unordered_set<std::string> m_taken;
    std::unordered_set<std::string> m_nodeNames;
    std::unordered_set<ValueId> m_outputs;
};

/// A region has no model of its own, but its parts know theirs.
const ModelExtra& originOf(const Model& model, const Graph& graph)
{
    static const ModelExtra none;
    if (const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get()))
        return *extra;
    for (const NodeId id : graph.order()) {
        if (const auto& origin = extraOf(graph.node(id)).model)
            return *origin;
    }
    for (const ValueId id : graph.values()) {
        if (const auto& origin = extraOf(graph.value(id)).model)
            return *origin;
    }
    return none;
}

MessageWriter modelAround(const MessageWriter& graph, const ModelExtra& origin, std::int64_t version, int opset,
                          WeightWriter& weights)
{
    MessageWriter message;
    message.addInteger(ModelField::IrVersion, version);
    message.addMessage(ModelField::Graph, graph);
    forEachField(origin.stored, [&](const Field& field) {
        if (field.number != ModelField::IrVersion && field.number != ModelField::Graph)
            weights.copy(message, MessageType::Model, field);
    });
    if (fieldOf(origin.stored, ModelField::Opset).number == 0) {
        MessageWriter entry;
        entry.addInteger(PairField::Value, opset);
        message.addMessage(ModelField::Opset, entry);
    }
    if (message.size() > INT32_MAX)
        fail("it would be larger than the 2 GB that an ONNX file can have");
    return message;
}

} // namespace

Written write(const Model& model, const std::filesystem::path& path)
{
    const Graph& main = model.graph(0);
    const ModelExtra& origin = originOf(model, main);
    const bool hasFile = !origin.weightFiles.empty() || sizeOf(model).weightBytes > mostBytesInside;
    const std::filesystem::path file = path.native() + ".data";
    WeightWriter weights(origin.weightFiles, hasFile ? file.filename().string() : "");
    const bool isAsRead = std::ranges::equal(model.graphs, origin.graphs, {}, {}, &std::weak_ptr<const Graph>::lock);
    const std::int64_t version = std::max(fieldOf(origin.stored, ModelField::IrVersion).integer(), oldestIrVersion);
    MessageWriter message =
        isAsRead ? weights.moved(MessageType::Model, origin.stored)
                 : modelAround(GraphWriter(model, 0, weights, Purpose::Export).write(main.inputs(), main.outputs()),
                               origin, version, opsetOf(main), weights);
    Written written{std::move(message).pieces()};
    if (weights.pieces().empty())
        return written;
    if (origin.weightFiles.wouldBeLostTo(path, file))
        fail("its weights would replace {}, which the opened model needs. Choose another name",
             file.filename().string());
    if (std::ranges::any_of(weights.pieces(), hasChangedOnDisk))
        fail("a file of its weights has changed since it was opened. Open it again");
    written.companions.emplace_back(file, weights.pieces());
    return written;
}

Runnable writeForRunning(const Model& model, std::size_t graph, const std::vector<ValueId>& inputs,
                         const std::vector<ValueId>& outputs)
{
    // A file that only calls itself newer than the runtime still runs.
    constexpr std::int64_t version = 10;
    const ModelExtra& origin = originOf(model, model.graph(graph));
    WeightWriter weights(origin.weightFiles,
                         sizeOf(model).weightBytes > mostBytesInside ? std::string(weightsName) : "");
    MessageWriter message = modelAround(GraphWriter(model, graph, weights, Purpose::Run).write(inputs, outputs), origin,
                                        version, opsetOf(model.graph(graph)), weights);
    return {std::move(message).pieces(), weights.pieces()};
}

} // namespace graft::onnx
