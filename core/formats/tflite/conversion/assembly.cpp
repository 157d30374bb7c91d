#include "core/formats/tflite/conversion/assembly.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/format.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"

#include <fmt/format.h>

#include <map>

namespace graft::tflite {
namespace {

std::string obstacleText(const Graph& graph, const Diagnostics& obstacles)
{
    constexpr std::size_t mostNamed = 3;
    // For each reason, the names of the nodes of each op.
    std::map<std::string, std::map<std::string, std::vector<std::string>>> groups;
    for (const Diagnostic& each : obstacles)
        groups[each.message][graph.node(each.node).op].push_back(labelOf(graph, each.node));
    std::vector<std::string> parts;
    for (const auto& [reason, ops] : groups) {
        std::vector<std::string> named;
        for (const auto& [op, names] : ops)
            named.push_back(names.size() > mostNamed ? fmt::format("{} ×{}", op, names.size())
                                                     : fmt::format("{} '{}'", op, fmt::join(names, "', '")));
        parts.push_back(fmt::format("{} ({})", fmt::join(named, ", "), reason));
    }
    return fmt::format("{} cannot be converted to TFLite: {}", countText(std::ssize(obstacles), "op"),
                       fmt::join(parts, "; "));
}

/// The nodes whose results reach an output, in order. Control edges do not count.
std::vector<NodeId> neededNodes(const Graph& graph)
{
    std::unordered_set<NodeId> needed;
    for (std::vector<ValueId> pending = graph.outputs(); !pending.empty();) {
        const NodeId producer = graph.producer(pending.back());
        pending.pop_back();
        if (producer != noNode && needed.insert(producer).second)
            append(pending, graph.node(producer).inputs);
    }
    std::vector<NodeId> nodes = graph.order();
    std::erase_if(nodes, [&](NodeId id) { return !needed.contains(id); });
    return nodes;
}

/// The gaps in kernels that take most types, as LiteRT 2.2.0 reports them. Running the result finds any other.
void checkKernel(const Draft& draft, const Node& node)
{
    struct Gap {
        std::string_view names;
        std::string_view types;
    };
    static const auto gaps = byEachName<Gap>({
        {"DIV POW SQUARED_DIFFERENCE FLOOR_DIV ABS SIGN ADD_N UNPACK", "int64"},
        {"ARG_MAX ARG_MIN", "int64 int16"},
        {"RESIZE_NEAREST_NEIGHBOR", "int64 bool"},
        {"ZEROS_LIKE", "int16 int8 uint8 bool"},
        {"PACK SPLIT SPLIT_V", "bool"},
        {"SPACE_TO_DEPTH DEPTH_TO_SPACE", "int16 bool"},
        {"WHERE ONE_HOT", "int16"},
        {"MAXIMUM MINIMUM PAD PADV2 MIRROR_PAD", "bool"},
    });
    const auto gap = gaps.find(node.op);
    if (gap == gaps.end())
        return;
    const ValueId data = node.op == "SPLIT" || node.op == "ONE_HOT" ? node.inputs.back() : node.inputs.front();
    if (const std::string_view type = nameOf(draft.type(data).dtype); contains(wordsOf(gap->second.types), type))
        fail("TFLite has no {} kernel for it", type);
}

/// Turns the draft into a graph, under the ids and names of the source.
class Assembler {
public:
    Assembler(const Graph& source, Draft& draft) : m_source(source), m_draft(draft), m_edit(Graph(dialect(), "main"))
    {
        m_edit.continueIds(source);
    }

    Graph assemble(const std::vector<NodeId>& nodes) &&
    {
        for (const ValueId input : m_source.inputs())
            claim(input);
        std::vector<ValueId> copied;
        for (const ValueId output : m_source.outputs()) {
            if (!claim(output) && !contains(copied, output) && idOf(output) != output)
                copied.push_back(output);
        }
        for (const NodeId id : nodes) {
            for (const auto* ends : {&m_source.node(id).inputs, &m_source.node(id).outputs})
                std::ranges::for_each(*ends,
                                      [&](ValueId end) { return m_draft.tensorOf(end) != noValue && claim(end); });
        }
        addSteps();
        for (const ValueId output : copied)
            addCopy(output);
        m_edit.setInterface(m_source.inputs(), m_source.outputs());
        // Places count from the order as it stands, which is that of the steps.
        Edit sorted(std::move(m_edit).assembled());
        sorted.sweepAll();
        return std::move(sorted).commit();
    }

private:
    ValueId tensorOf(ValueId source)
    {
        return m_draft.tensorOf(source, [&](ValueId id) -> const Value& { return m_source.value(id); });
    }

    ValueId idOf(ValueId source) { return m_ids.at(tensorOf(source)); }

    void adopt(ValueId source)
    {
        Value value = m_draft.value(tensorOf(source));
        value.name = m_source.value(source).name;
        if (!value.type.ranked && !value.data)
            value.type = m_source.type(source);
        m_edit.adopt(source, std::make_shared<const Value>(std::move(value)));
    }

    /// Several values are one tensor where an Identity was between them. The first to ask names it.
    bool claim(ValueId source)
    {
        const bool isStoredOutput = m_draft.value(tensorOf(source)).data && contains(m_source.outputs(), source);
        if (isStoredOutput && !m_ids.contains(tensorOf(source)))
            m_ids[tensorOf(source)] = m_edit.addValue(m_draft.value(tensorOf(source)));
        if (!m_ids.emplace(tensorOf(source), source).second)
            return false;
        adopt(source);
        return true;
    }

    void addSteps()
    {
        const auto& steps = m_draft.steps();
        // The op that stands for a node is its layer or pool if it has one, and otherwise its last.
        std::unordered_map<NodeId, const Draft::Step*> principals;
        for (const Draft::Step& step : steps) {
            const Draft::Step*& principal = principals[step.source];
            if (!principal || principal->node.kind != m_source.node(step.source).kind)
                principal = &step;
        }
        for (const Draft::Step& step : steps) {
            Node node = step.node;
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
                node.inputs[slot] = placed(node.inputs[slot], step, inputRole(m_edit.graph(), node, slot));
            for (ValueId& output : node.outputs)
                output = placed(output, step, node.op);
            node = withRequiredVersion(m_edit.graph(), std::move(node));
            if (principals[step.source] == &step)
                m_edit.adopt(step.source, std::make_shared<const Node>(std::move(node)));
            else
                m_edit.addNode(std::move(node));
        }
    }

    ValueId placed(ValueId tensor, const Draft::Step& step, std::string role)
    {
        if (tensor == noValue)
            return noValue;
        const auto [entry, isNew] = m_ids.try_emplace(tensor);
        if (isNew) {
            Value value = m_draft.value(tensor);
            std::ranges::replace(role, ' ', '_');
            value.name = labelOf(m_source, step.source) + "/" + role;
            entry->second = m_edit.addNamed(std::move(value));
        }
        return entry->second;
    }

    /// An output that is another name for an input, a constant or another output needs an op of its own.
    void addCopy(ValueId output)
    {
        Node copy = makeNode("CAST");
        copy.inputs = {idOf(output)};
        copy.outputs = {output};
        const Value& original = m_edit.graph().value(idOf(output));
        m_edit.adopt(output, std::make_shared<const Value>(
                                 Value{m_source.value(output).name, original.type, original.nominalShape}));
        m_edit.addNode(withRequiredVersion(m_edit.graph(), std::move(copy)));
    }

    const Graph& m_source;
    Draft& m_draft;
    Edit m_edit;
    /// For each tensor of the draft, its id in the result.
    std::unordered_map<ValueId, ValueId> m_ids;
};

/// Moves the constant of an ADD into the layer before it, which has no bias yet.
void absorbBias(Edit& edit, NodeId id)
{
    const Graph& graph = edit.graph();
    const auto sum = graph.has(id) && graph.node(id).kind == Kind::Add ? graph.op(id) : std::nullopt;
    const ValueId input = sum ? sum->operands[0] : noValue;
    auto layer = sum && graph.soleReader(input) == id ? graph.op(graph.producer(input)) : std::nullopt;
    if (!layer || !contains(layerKinds, layer->kind) || !graph.value(sum->operands[1]).isConstant() ||
        graph.shape(sum->operands[1]) != Shape{graph.shape(input).back()})
        return;
    const auto bias = constantOf(graph, layer->operands[2]);
    if (bias && bias->uniform() != 0)
        return;
    layer->operands[2] = sum->operands[1];
    edit.modify(graph.producer(input), *layer, {graph.output(id)});
}

Graph withBiasesInLayers(const Graph& graph)
{
    Edit edit(graph);
    for (const NodeId id : graph.order())
        absorbBias(edit, id);
    return std::move(edit).commit();
}

} // namespace

Model convert(const Graph& source, Purpose purpose, const std::function<void(Draft&, NodeId)>& translate)
{
    if (source.outputs().empty())
        fail("the graph has no outputs");
    const std::vector<NodeId> nodes = neededNodes(source);
    Draft draft(purpose);
    Diagnostics obstacles;
    for (const NodeId id : nodes) {
        try {
            const std::size_t known = draft.steps().size();
            draft.begin(id);
            translate(draft, id);
            for (const Draft::Step& step : std::span(draft.steps()).subspan(known))
                checkKernel(draft, step.node);
        } catch (const Error& error) {
            obstacles.push_back({"no-conversion", error.what(), 0, id});
        }
    }
    if (!obstacles.empty())
        throw CannotConvert(obstacleText(source, obstacles), obstacles);
    for (const ValueId input : source.inputs()) {
        if (source.type(input).dtype == DType::Unknown)
            fail("the type of the input '{}' is not known", labelOf(source, input));
    }

    Graph converted = Assembler(source, draft).assemble(nodes);
    Model model =
        Model::of(purpose == Purpose::Run ? std::move(converted) : withoutOverwrites(withBiasesInLayers(converted)));
    append(model.graphs, draft.subgraphs());
    if (purpose == Purpose::Export) {
        auto extra = std::make_shared<ModelExtra>();
        extra->description = "Converted by Graft";
        model.native = std::move(extra);
    }
    return model;
}

Graph graphOf(const Draft& draft, const std::string& name, const Tensors& inputs, const Tensors& outputs)
{
    Edit edit{Graph(dialect(), name)};
    for (std::size_t index = 0; index < draft.tensorCount(); ++index) {
        Value value = draft.value(idAt<ValueId>(index));
        value.name = fmt::format("{}/{}", name, index);
        edit.addValue(std::move(value));
    }
    for (const Draft::Step& step : draft.steps())
        edit.addNode(withRequiredVersion(edit.graph(), step.node));
    edit.setInterface(inputs, outputs);
    Edit sorted(std::move(edit).assembled());
    sorted.sweepAll();
    return withoutOverwrites(std::move(sorted).commit());
}

} // namespace graft::tflite
