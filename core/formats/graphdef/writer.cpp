#include "core/formats/graphdef/format.h"

#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/tensors.h"
#include "core/graph/lists.h"

#include <fmt/format.h>
#include <graph.pb.h>

#include <ranges>
#include <unordered_set>

namespace graft::graphdef {
namespace {

proto::AttrValue& resetAttribute(proto::NodeDef& node, const std::string& name)
{
    const auto found = std::find_if(node.mutable_attr()->begin(), node.mutable_attr()->end(),
                                    [&](const auto& entry) { return entry.key() == name; });
    proto::NamedAttrValue& entry = found == node.mutable_attr()->end() ? *node.add_attr() : *found;
    entry.set_key(name);
    entry.clear_value();
    return *entry.mutable_value();
}

/// Each node of the file is known by its head: the first result of an op, or a value that nothing computes.
class Writer {
public:
    Writer(const Graph& graph, bool keepsSorted)
        : m_graph(graph), m_keepsSorted(keepsSorted), m_names(graph.valueLimit())
    {
    }

    void write(proto::GraphDef& file)
    {
        std::vector<ValueId> heads = m_graph.values();
        std::erase_if(heads, [&](ValueId id) { return headOf(id) != id; });
        nameAll(heads);
        std::ranges::stable_sort(heads, {}, [&](ValueId head) { return extra(head).position; });
        for (const ValueId head : withSourcesFirst(heads))
            writeNode(*file.add_node(), head);
    }

private:
    ValueId headOf(ValueId id) const
    {
        return m_graph.producer(id) == noNode ? id : m_graph.output(m_graph.producer(id));
    }

    const Node* nodeOf(ValueId head) const { return m_graph.sharedNode(m_graph.producer(head)).get(); }

    const NodeExtra& extra(ValueId head) const
    {
        return extraOf(nodeOf(head) ? nodeOf(head)->native : m_graph.value(head).native);
    }

    const std::vector<ValueId>& controlsOf(ValueId head) const
    {
        return nodeOf(head) ? nodeOf(head)->controls : m_graph.value(head).controls;
    }

    void nameAll(std::vector<ValueId> heads)
    {
        const auto isUnchanged = [&](ValueId head) {
            return extra(head).stored && extra(head).stored->name() == m_graph.value(head).name;
        };
        std::ranges::stable_partition(heads, [&](ValueId head) { return isUnchanged(head) || m_graph.isPinned(head); });
        for (const ValueId head : heads) {
            std::string name = isUnchanged(head) ? m_graph.value(head).name : legalName(m_graph.value(head).name);
            m_hasRenamed = m_hasRenamed || !isUnchanged(head);
            while (!m_taken.insert(name).second)
                name += "_";
            m_names[indexOf(head)] = std::move(name);
        }
    }

    /// New nodes go just before their first reader. In a file that was sorted, so does any node that is late.
    std::vector<ValueId> withSourcesFirst(const std::vector<ValueId>& heads) const
    {
        std::vector<ValueId> sorted;
        std::vector<bool> isSeen(m_graph.valueLimit());
        std::vector<std::pair<ValueId, bool>> stack;
        stack.reserve(heads.size());
        for (const ValueId head : std::views::reverse(heads))
            stack.emplace_back(head, false);
        while (!stack.empty()) {
            const auto [head, isExpanded] = stack.back();
            stack.pop_back();
            if (isExpanded)
                sorted.push_back(head);
            if (isSeen[indexOf(head)])
                continue;
            isSeen[indexOf(head)] = true;
            stack.emplace_back(head, true);
            std::vector<ValueId> sources = nodeOf(head) ? nodeOf(head)->inputs : std::vector<ValueId>{};
            append(sources, controlsOf(head));
            for (const ValueId source : std::views::reverse(sources)) {
                const bool mustPrecede = m_keepsSorted && m_graph.value(source).storage != Storage::Carried;
                if (mustPrecede || extra(headOf(source)).position == NodeExtra::isNew)
                    stack.emplace_back(headOf(source), false);
            }
        }
        return sorted;
    }

    std::string referenceTo(ValueId id) const
    {
        const ValueId head = headOf(id);
        if (head == id)
            return m_names[indexOf(id)];
        const auto& results = nodeOf(head)->outputs;
        return fmt::format("{}:{}", m_names[indexOf(head)], std::ranges::find(results, id) - results.begin());
    }

    void writeInputs(proto::NodeDef& into, ValueId head) const
    {
        std::vector<std::string> inputs;
        for (const ValueId id : nodeOf(head) ? nodeOf(head)->inputs : std::vector<ValueId>{})
            inputs.push_back(referenceTo(id));
        for (const ValueId id : controlsOf(head))
            inputs.push_back("^" + m_names[indexOf(headOf(id))]);
        // "conv" and "conv:0" are the same, and each stays as it was spelled.
        for (int slot = 0; slot < std::min<std::int64_t>(into.input_size(), std::ssize(inputs)); ++slot) {
            if (Reference(into.input(slot)) == Reference(inputs[slot]))
                inputs[slot] = into.input(slot);
        }
        into.mutable_input()->Assign(inputs.begin(), inputs.end());
    }

    /// TensorFlow refuses a node that is to be placed with one that is gone.
    void dropStaleColocations(proto::NodeDef& node) const
    {
        constexpr std::string_view prefix = "loc:@";
        auto& entries = *node.mutable_attr();
        const auto entry =
            std::find_if(entries.begin(), entries.end(), [](const auto& each) { return each.key() == "_class"; });
        if (entry == entries.end())
            return;
        auto& groups = *entry->mutable_value()->mutable_list()->mutable_s();
        groups.erase(std::remove_if(groups.begin(), groups.end(),
                                    [&](const std::string& group) {
                                        return group.starts_with(prefix) &&
                                               !m_taken.contains(group.substr(prefix.size()));
                                    }),
                     groups.end());
        if (groups.empty())
            entries.erase(entry);
    }

    static void writeValue(proto::NodeDef& into, const Value& value)
    {
        into.set_op(value.data ? "Const" : "Placeholder");
        resetAttribute(into, "dtype").set_type(static_cast<proto::DataType>(dataTypeOf(value.type.dtype).value));
        if (value.data)
            writeConstant(*resetAttribute(into, "value").mutable_tensor(), value);
        else
            writeShape(*resetAttribute(into, "shape").mutable_shape(), value.type);
    }

    void writeNode(proto::NodeDef& into, ValueId head) const
    {
        if (extra(head).stored)
            into = *extra(head).stored;
        into.set_name(m_names[indexOf(head)]);
        into.set_device(extra(head).device);
        if (const Node* node = nodeOf(head)) {
            into.set_op(node->op);
            writeAttributes(into, node->attributes);
        } else if (!extra(head).stored) {
            writeValue(into, m_graph.value(head));
        }
        writeInputs(into, head);
        if (m_graph.isEdited() || m_hasRenamed)
            dropStaleColocations(into);
    }

    const Graph& m_graph;
    bool m_keepsSorted;
    /// By the id of its head, the name of each node.
    std::vector<std::string> m_names;
    std::unordered_set<std::string> m_taken;
    bool m_hasRenamed = false;
};

/// All that the file has besides its nodes.
proto::GraphDef surroundingsOf(const proto::GraphDef& stored)
{
    proto::GraphDef file;
    file.set_version(stored.version());
    if (stored.has_versions())
        *file.mutable_versions() = stored.versions();
    if (stored.has_library())
        *file.mutable_library() = stored.library();
    if (stored.has_debug_info())
        *file.mutable_debug_info() = stored.debug_info();
    proto::GraphDef::GetReflection()->MutableUnknownFields(&file)->MergeFrom(
        proto::GraphDef::GetReflection()->GetUnknownFields(stored));
    return file;
}

} // namespace

Buffer write(const Model& model, Encoding encoding)
{
    const auto* extra = dynamic_cast<const ModelExtra*>(model.native.get());
    proto::GraphDef file = extra ? surroundingsOf(*extra->stored) : proto::GraphDef();
    Writer(model.graph(0), !extra || extra->wasSorted).write(file);
    return encode(file, encoding);
}

} // namespace graft::graphdef
