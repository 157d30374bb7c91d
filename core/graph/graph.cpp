#include "core/graph/graph.h"

#include <fmt/format.h>

namespace graft {

Graph::Graph(const Dialect& dialect, std::string name, std::shared_ptr<const Native> native)
    : m_dialect(&dialect), m_name(std::move(name)), m_native(std::move(native))
{
}

std::vector<ValueId> Graph::values() const
{
    std::vector<ValueId> ids;
    rest().m_values.forEach([&](std::size_t index, const ValueSlot& slot) {
        if (slot.value)
            ids.push_back(idAt<ValueId>(index));
    });
    return ids;
}

Parts Graph::changesSince(const Graph& earlier) const
{
    // Entries that neither snapshot has written to since they parted are the same objects.
    Parts changed;
    changed.addRest();
    for (std::size_t index = 0; index < std::max(m_nodes.size(), earlier.m_nodes.size()); ++index) {
        if (&m_nodes[index] != &earlier.m_nodes[index])
            changed.add(idAt<NodeId>(index));
    }
    for (std::size_t index = 0; index < std::max(m_values.size(), earlier.m_values.size()); ++index) {
        if (&m_values[index] != &earlier.m_values[index])
            changed.add(idAt<ValueId>(index));
    }
    return changed;
}

NodeId Graph::soleReader(ValueId id) const
{
    const auto& all = readers(id);
    if (isPinned(id) || all.empty() || std::ranges::any_of(all, [&](NodeId reader) { return reader != all.front(); }))
        return noNode;
    return all.front();
}

std::optional<Op> Graph::op(NodeId id) const
{
    auto lifted = fusedOp(id);
    return lifted && lifted->activation == Activation::None ? lifted : std::nullopt;
}

bool Graph::isGuarded(NodeId id) const
{
    return !node(id).controls.empty() || std::ranges::any_of(node(id).inputs, [&](ValueId input) {
        return has(input) && !value(input).controls.empty();
    });
}

std::optional<Op> Graph::fusedOp(NodeId id) const
{
    return has(id) && !isGuarded(id) ? m_dialect->lift(*this, id) : std::nullopt;
}

std::optional<Op> Graph::guardedOp(NodeId id) const
{
    return has(id) ? m_dialect->lift(*this, id) : std::nullopt;
}

std::optional<Op> Graph::producerOp(ValueId id, Kind kind) const
{
    return isProducedBy(id, kind) ? op(producer(id)) : std::nullopt;
}

bool Graph::isProducedBy(ValueId id, Kind kind) const
{
    return has(producer(id)) && node(producer(id)).kind == kind;
}

std::string labelOf(const Graph& graph, ValueId id)
{
    if (!graph.has(id))
        return "none";
    const std::string& name = graph.value(id).name;
    return name.empty() ? fmt::format("#{}", indexOf(id)) : name;
}

std::string labelOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return node.outputs.empty() ? fmt::format("#{}", indexOf(id)) : labelOf(graph, node.outputs.front());
}

} // namespace graft
