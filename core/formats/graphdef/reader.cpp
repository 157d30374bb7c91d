#include "core/formats/graphdef/format.h"

#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/encoding.h"
#include "core/formats/graphdef/flow.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/tensors.h"
#include "core/formats/graphdef/types.h"
#include "core/graph/edit.h"
#include "core/graph/error.h"
#include "core/graph/limits.h"
#include "core/graph/print.h"
#include "core/graph/validate.h"

#include <graph.pb.h>

#include <queue>
#include <unordered_map>

namespace graft::graphdef {
namespace {

constexpr auto mostResults = static_cast<std::size_t>(limits::tensors);
/// Up to this version, a Placeholder with no dimensions had an unknown shape rather than that of a scalar.
constexpr int lastVersionWithoutScalarInputs = 21;

const proto::AttrValue& attributeOf(const proto::NodeDef& node, std::string_view name)
{
    const auto found =
        std::find_if(node.attr().rbegin(), node.attr().rend(), [&](const auto& entry) { return entry.key() == name; });
    return found == node.attr().rend() ? proto::AttrValue::default_instance() : found->value();
}

bool isPlaceholder(const proto::NodeDef& node)
{
    return node.op() == "Placeholder" || node.op() == "PlaceholderV2";
}

bool isValueOnly(const proto::NodeDef& node)
{
    return node.op() == "Const" || isPlaceholder(node);
}

class Reader {
public:
    explicit Reader(std::shared_ptr<const proto::GraphDef> file)
        : m_file(std::move(file)), m_entries(static_cast<std::size_t>(m_file->node_size()))
    {
    }

    Model read()
    {
        resolveNames();
        for (std::size_t position = 0; position < m_entries.size(); ++position)
            addValues(position);
        for (const Value& value : m_values) {
            if (std::ssize(value.type.shape) > limits::rank)
                fail("'{}' has rank {}, and Graft's limit is {}", value.name, value.type.rank(), limits::rank);
        }
        for (const std::size_t position : sortedPositions())
            addNode(position);
        inferTypes(m_nodes, m_values);

        Model model = Model::of(assemble());
        auto extra = std::make_shared<ModelExtra>();
        extra->stored = m_file;
        extra->wasSorted = m_isSorted;
        model.native = std::move(extra);
        if (const auto defect = findDefect(model.graph(0)))
            warn(model.warnings, "malformed", "The graph cannot be rewritten: {}.", *defect);
        if (const auto count = std::ranges::count_if(m_nodes, isVariable, &Node::op); count > 0)
            warn(model.warnings, "not-frozen",
                 "The graph is not frozen: it has {}, whose weights are not in the file. {}.",
                 countText(count, "variable"), howToFreeze);
        if (const std::int64_t count = m_constants.unexpanded(); count > 0)
            warn(model.warnings, "limit",
                 "Its constants repeat values to over Graft's limit of {}, so {} cannot be read, folded or converted.",
                 byteText(limits::splatBytes), countText(count, "constant"));
        return model;
    }

private:
    struct Link {
        std::size_t position;
        Reference reference;
    };

    /// One node of the file.
    struct Entry {
        std::vector<Link> sources;
        std::size_t resultCount = 1;
        std::size_t firstValue = 0;
        bool isRead = false;
    };

    const proto::NodeDef& stored(std::size_t position) const { return m_file->node(static_cast<int>(position)); }
    ValueId valueOf(const Link& link) const
    {
        return idAt<ValueId>(m_entries[link.position].firstValue + link.reference.slot);
    }
    bool turnsLoop(std::size_t position) const { return withoutRef(stored(position).op()) == "NextIteration"; }

    void resolveNames()
    {
        std::unordered_map<std::string_view, std::size_t> positions;
        for (const proto::NodeDef& node : m_file->node()) {
            if (!positions.emplace(node.name(), positions.size()).second)
                fail("two nodes are named '{}'", node.name());
        }
        for (std::size_t position = 0; position < m_entries.size(); ++position) {
            const proto::NodeDef& node = stored(position);
            for (const std::string& input : node.input()) {
                const Reference reference(input);
                const auto source = positions.find(reference.node);
                if (source == positions.end() ||
                    reference.slot >= (isValueOnly(stored(source->second)) ? 1 : mostResults))
                    fail("the node '{}' reads '{}', which is not in the graph", node.name(), input);
                if (isValueOnly(node) && !reference.isControl)
                    fail("the {} '{}' has an input", node.op(), node.name());
                m_entries[position].sources.push_back({source->second, reference});
                Entry& read = m_entries[source->second];
                read.resultCount = std::max(read.resultCount, reference.slot + 1);
                read.isRead = true;
            }
        }
    }

    std::shared_ptr<const Native> extraFor(std::size_t position) const
    {
        auto extra = std::make_shared<NodeExtra>();
        extra->stored = {m_file, &stored(position)};
        extra->position = position;
        extra->device = stored(position).device();
        return extra;
    }

    TensorType placeholderType(const proto::NodeDef& node) const
    {
        const proto::AttrValue& shape = attributeOf(node, "shape");
        TensorType type = typeOf(dtypeOf(attributeOf(node, "dtype").type()), shape.shape());
        const bool mayBeScalar = m_file->versions().producer() > lastVersionWithoutScalarInputs;
        type.ranked = type.ranked && shape.has_shape() && (type.rank() > 0 || mayBeScalar);
        return type;
    }

    /// An op does not list its results. Those that nothing reads matter only where an attribute counts them.
    std::size_t resultCountOf(std::size_t position) const
    {
        const proto::NodeDef& node = stored(position);
        std::int64_t counted = node.op() == "TopKV2" ? 2 : 0;
        if (node.op() == "Unpack" || opInfo(node.op()).kind == Kind::Split)
            counted = attributeOf(node, node.op() == "Unpack" ? "num" : "num_split").i();
        if (node.op() == "TFLite_Detection_PostProcess")
            counted = 4;
        if (node.op() == "IdentityN")
            counted = attributeOf(node, "T").list().type_size();
        return std::max(m_entries[position].resultCount, static_cast<std::size_t>(std::max<std::int64_t>(counted, 0)));
    }

    void addValues(std::size_t position)
    {
        const proto::NodeDef& node = stored(position);
        Entry& entry = m_entries[position];
        entry.firstValue = m_values.size();
        entry.resultCount = resultCountOf(position);
        if (entry.resultCount > mostResults - m_values.size())
            fail("its nodes have more results than Graft's limit of {}", mostResults);
        // A few bytes can count many results, and each gets a copy of the name.
        m_countedBytes += (entry.resultCount - 1) * (sizeof(Value) + node.name().size());
        if (m_countedBytes > limits::repeatedBytes)
            fail("with the {} results of '{}' it stands for far more than its size. Graft's limit is {} more",
                 entry.resultCount, node.name(), byteText(limits::repeatedBytes));
        if (isValueOnly(node)) {
            Value value = isPlaceholder(node) ? Value{.type = placeholderType(node)}
                                              : m_constants.read({m_file, &attributeOf(node, "value").tensor()});
            value.name = node.name();
            value.native = extraFor(position);
            m_values.push_back(std::move(value));
            return;
        }
        const auto& shapes = attributeOf(node, "_output_shapes").list().shape();
        for (int slot = 0; static_cast<std::size_t>(slot) < entry.resultCount; ++slot) {
            const DType dtype = hasNoResult(node.op()) ? DType::Control : DType::Unknown;
            m_values.push_back(
                {.name = slot == 0 ? node.name() : fmt::format("{}:{}", node.name(), slot),
                 .type = slot < shapes.size() ? typeOf(dtype, shapes[slot]) : TensorType{dtype, {}, false},
                 .storage = turnsLoop(position) ? Storage::Carried : Storage::Plain});
        }
    }

    /// As near to the order of the file as can be. Nodes on or after a cycle that is not a loop come last.
    std::vector<std::size_t> sortedPositions()
    {
        std::vector<std::vector<std::size_t>> readers(m_entries.size());
        std::vector<std::size_t> waiting(m_entries.size());
        std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
        for (std::size_t position = 0; position < m_entries.size(); ++position) {
            for (const Link& link : m_entries[position].sources) {
                if (turnsLoop(link.position))
                    continue;
                readers[link.position].push_back(position);
                ++waiting[position];
                m_isSorted = m_isSorted && link.position < position;
            }
            if (waiting[position] == 0)
                ready.push(position);
        }
        std::vector<std::size_t> sorted;
        while (!ready.empty()) {
            sorted.push_back(ready.top());
            ready.pop();
            for (const std::size_t reader : readers[sorted.back()]) {
                if (--waiting[reader] == 0)
                    ready.push(reader);
            }
        }
        for (std::size_t position = 0; position < m_entries.size(); ++position) {
            if (waiting[position] > 0)
                sorted.push_back(position);
        }
        return sorted;
    }

    void addNode(std::size_t position)
    {
        const Entry& entry = m_entries[position];
        Node node{.op = stored(position).op()};
        for (const Link& link : entry.sources)
            (link.reference.isControl ? node.controls : node.inputs).push_back(valueOf(link));
        if (isValueOnly(stored(position))) {
            m_values[entry.firstValue].controls = std::move(node.controls);
            return;
        }
        node.kind = opInfo(node.op).kind;
        node.attributes = attributesOf(stored(position));
        node.native = extraFor(position);
        for (std::size_t slot = 0; slot < entry.resultCount; ++slot)
            node.outputs.push_back(idAt<ValueId>(entry.firstValue + slot));
        m_nodes.push_back(std::move(node));
    }

    Graph assemble()
    {
        const std::vector<bool> conditional = conditionalValues(m_nodes, m_values);
        std::vector<ValueId> inputs;
        std::vector<ValueId> outputs;
        for (std::size_t position = 0; position < m_entries.size(); ++position) {
            const Entry& entry = m_entries[position];
            if (isPlaceholder(stored(position)))
                inputs.push_back(idAt<ValueId>(entry.firstValue));
            if (entry.isRead || isValueOnly(stored(position)) || hasNoResult(stored(position).op()) ||
                conditional[entry.firstValue])
                continue;
            for (std::size_t slot = 0; slot < entry.resultCount; ++slot)
                outputs.push_back(idAt<ValueId>(entry.firstValue + slot));
        }
        Edit edit{Graph(dialect())};
        // A constant may wait for a node that comes later in the file, so ids are given rather than counted.
        for (std::size_t index = 0; index < m_values.size(); ++index)
            edit.adopt(idAt<ValueId>(index), std::make_shared<const Value>(std::move(m_values[index])));
        for (Node node : m_nodes) {
            // A rewrite there could make an op run on the branch that is not taken.
            if (conditional[indexOf(node.outputs.front())])
                node.kind = Kind::Opaque;
            edit.addNode(std::move(node));
        }
        edit.setInterface(std::move(inputs), std::move(outputs));
        return std::move(edit).assembled();
    }

    std::shared_ptr<const proto::GraphDef> m_file;
    std::vector<Entry> m_entries;
    ConstantReader m_constants;
    std::vector<Value> m_values;
    std::vector<Node> m_nodes;
    std::size_t m_countedBytes = 0;
    bool m_isSorted = true;
};

} // namespace

std::optional<Model> read(const Buffer& file)
{
    auto graph = decode(file);
    return graph ? std::optional(Reader(std::move(graph)).read()) : std::nullopt;
}

} // namespace graft::graphdef
