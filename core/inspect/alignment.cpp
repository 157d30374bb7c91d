#include "core/inspect/alignment.h"

#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/graph/lists.h"

#include <map>
#include <set>
#include <utility>

namespace graft {
namespace {

/// Zero stands for none.
using Key = std::size_t;

Key mixed(Key key, Key more)
{
    return (key ^ more) * 0x9e3779b97f4a7c15 + (key >> 29) + 1;
}

Key keyOf(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

/// Ways to recognize the nodes of one graph, by id, from the strictest to the loosest.
struct Fingerprints {
    /// With everything that it is computed from.
    std::vector<Key> history;
    /// Its op, settings, shapes and weights.
    std::vector<Key> content;
    std::vector<Key> name;
    /// Its op and shapes.
    std::vector<Key> form;
    std::vector<Key> op;

    explicit Fingerprints(const Graph& graph)
        : history(graph.nodeLimit()), content(history), name(history), form(history), op(history)
    {
        std::vector<Key> tensors(graph.valueLimit());
        for (std::size_t slot = 0; slot < graph.inputs().size(); ++slot)
            tensors[indexOf(graph.inputs()[slot])] = slot + 1;
        for (const NodeId id : graph.order()) {
            const Node& node = graph.node(id);
            const std::size_t at = indexOf(id);
            form[at] = op[at] = keyOf(node.op);
            for (const ValueId output : node.outputs)
                form[at] =
                    mixed(form[at], graph.has(output) ? keyOf(shapeText(graph.value(output).concreteShape())) : 0);
            content[at] = mixed(form[at], keyOf(attributeText(std::vector{node.attributes})));
            for (const ValueId input : node.inputs) {
                const ValueId stored = storedWeights(graph, input);
                content[at] = mixed(content[at], stored == noValue ? 0 : keyOf(graph.value(stored).data->text()));
                history[at] = mixed(history[at], input == noValue ? 0 : tensors[indexOf(input)]);
            }
            history[at] = mixed(history[at], content[at]);
            for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
                if (node.outputs[slot] != noValue)
                    tensors[indexOf(node.outputs[slot])] = mixed(history[at], slot);
            }
            name[at] = !node.outputs.empty() && graph.has(node.outputs.front()) &&
                               !graph.value(node.outputs.front()).name.empty()
                           ? keyOf(labelOf(graph, id))
                           : 0;
        }
    }
};

using Print = std::vector<Key> Fingerprints::*;

class Pairing {
public:
    Pairing(const Graph& reference, const Graph& other)
        : m_graphs{&reference, &other},
          m_prints{Fingerprints(reference), Fingerprints(other)},
          m_partners{std::vector(reference.nodeLimit(), noNode), std::vector(other.nodeLimit(), noNode)}
    {
        const std::array all{reference.order(), other.order()};
        pairBy(&Fingerprints::history, all, false);
        pairBy(&Fingerprints::content, all, true);
        // Names that count, such as "conv_3", may all have shifted, so a name must come with the same op first.
        for (std::size_t side = 0; side < 2; ++side)
            m_names.at(side) =
                std::exchange(m_prints.at(side).name, combined(m_prints.at(side).name, m_prints.at(side).op));
        pairBy(&Fingerprints::name, all, true);
        pairAtEnds();
        spread();
        pairBy(&Fingerprints::form, all, true);
        for (std::size_t side = 0; side < 2; ++side)
            m_prints.at(side).name = m_names.at(side);
        pairBy(&Fingerprints::name, all, true);
        spread();
    }

    /// For a node of the other graph.
    NodeId partnerOf(NodeId id) const { return m_partners[1][indexOf(id)]; }

private:
    using Lists = std::array<std::vector<NodeId>, 2>;

    static std::vector<Key> combined(std::vector<Key> first, const std::vector<Key>& second)
    {
        std::ranges::transform(first, second, first.begin(),
                               [](Key one, Key other) { return one == 0 ? 0 : mixed(one, other); });
        return first;
    }

    /// Pairs free nodes with equal keys, in order.
    void pairBy(Print print, const Lists& nodes, bool onlyIfUnique)
    {
        std::map<Key, Lists> groups;
        for (std::size_t side = 0; side < 2; ++side) {
            for (const NodeId id : nodes.at(side)) {
                if (id != noNode && m_partners.at(side)[indexOf(id)] == noNode &&
                    (m_prints.at(side).*print)[indexOf(id)] != 0)
                    groups[(m_prints.at(side).*print)[indexOf(id)]].at(side).push_back(id);
            }
        }
        for (auto& [key, group] : groups) {
            std::ranges::for_each(group, sortUnique<NodeId>);
            for (std::size_t index = 0; index < std::min(group[0].size(), group[1].size()) &&
                                        (!onlyIfUnique || group[0].size() + group[1].size() == 2);
                 ++index) {
                m_partners[0][indexOf(group[0][index])] = group[1][index];
                m_partners[1][indexOf(group[1][index])] = group[0][index];
                m_fresh.push_back(group[0][index]);
            }
        }
    }

    void pairAround(const std::vector<ValueId>& first, const std::vector<ValueId>& second)
    {
        for (std::size_t slot = 0; slot < std::min(first.size(), second.size()); ++slot) {
            if (m_visited.emplace(first[slot], second[slot]).second) {
                for (const Print print : {&Fingerprints::content, &Fingerprints::form, &Fingerprints::op}) {
                    pairBy(print, {{{m_graphs[0]->producer(first[slot])}, {m_graphs[1]->producer(second[slot])}}},
                           false);
                    pairBy(print, {m_graphs[0]->readers(first[slot]), m_graphs[1]->readers(second[slot])}, false);
                }
            }
        }
    }

    void pairAtEnds()
    {
        pairAround(m_graphs[0]->inputs(), m_graphs[1]->inputs());
        pairAround(m_graphs[0]->outputs(), m_graphs[1]->outputs());
    }

    void spread()
    {
        while (!m_fresh.empty()) {
            for (const NodeId id : std::exchange(m_fresh, {})) {
                const Node& first = m_graphs[0]->node(id);
                const Node& second = m_graphs[1]->node(m_partners[0][indexOf(id)]);
                pairAround(first.inputs, second.inputs);
                pairAround(first.outputs, second.outputs);
            }
        }
    }

    std::array<const Graph*, 2> m_graphs;
    std::array<Fingerprints, 2> m_prints;
    std::array<std::vector<Key>, 2> m_names;
    Lists m_partners;
    /// Of the reference: paired, but their neighbours are yet to be.
    std::vector<NodeId> m_fresh;
    std::set<std::pair<ValueId, ValueId>> m_visited;
};

/// By the id of a value of the other graph, its new id.
std::vector<ValueId> valueIdsFor(const Graph& reference, const Graph& other, const Pairing& pairing)
{
    std::vector<ValueId> ids(other.valueLimit(), noValue);
    std::vector<bool> isTaken(reference.valueLimit());
    const auto pair = [&](const std::vector<ValueId>& wanted, const std::vector<ValueId>& own, bool onlyConstants) {
        for (std::size_t slot = 0; slot < std::min(wanted.size(), own.size()); ++slot) {
            if (!reference.has(wanted[slot]) || !other.has(own[slot]) || isTaken[indexOf(wanted[slot])] ||
                ids[indexOf(own[slot])] != noValue ||
                (onlyConstants && (reference.producer(wanted[slot]) != noNode || other.producer(own[slot]) != noNode)))
                continue;
            ids[indexOf(own[slot])] = wanted[slot];
            isTaken[indexOf(wanted[slot])] = true;
        }
    };
    pair(reference.inputs(), other.inputs(), false);
    for (const NodeId id : other.order()) {
        if (const NodeId partner = pairing.partnerOf(id); partner != noNode) {
            pair(reference.node(partner).outputs, other.node(id).outputs, false);
            pair(reference.node(partner).inputs, other.node(id).inputs, true);
        }
    }
    pair(reference.outputs(), other.outputs(), false);
    for (std::size_t next = reference.valueLimit(); ValueId & id : ids)
        id = id == noValue ? idAt<ValueId>(next++) : id;
    return ids;
}

std::vector<ValueId> mapped(std::vector<ValueId> list, const std::vector<ValueId>& ids)
{
    std::ranges::transform(list, list.begin(), [&](ValueId id) { return id == noValue ? id : ids[indexOf(id)]; });
    return list;
}

Graph renumbered(const Graph& graph, const Pairing& pairing, const std::vector<ValueId>& ids, std::size_t firstFreeNode)
{
    Edit edit{Graph(graph.dialect(), graph.name())};
    for (const ValueId id : graph.values()) {
        auto value = std::make_shared<Value>(graph.value(id));
        value->companions = mapped(value->companions, ids);
        value->controls = mapped(value->controls, ids);
        edit.adopt(ids[indexOf(id)], std::move(value));
    }
    for (const NodeId id : graph.order()) {
        auto node = std::make_shared<Node>(graph.node(id));
        for (const auto list : {&Node::inputs, &Node::outputs, &Node::intermediates, &Node::controls})
            (*node).*list = mapped((*node).*list, ids);
        edit.adopt(pairing.partnerOf(id) == noNode ? idAt<NodeId>(firstFreeNode++) : pairing.partnerOf(id),
                   std::move(node));
    }
    edit.setInterface(mapped(graph.inputs(), ids), mapped(graph.outputs(), ids));
    return std::move(edit).assembled();
}

} // namespace

Model alignedTo(const Model& reference, const Model& other)
{
    Model aligned = other;
    for (std::size_t index = 0; index < std::min(reference.graphs.size(), other.graphs.size()); ++index) {
        const Pairing pairing(reference.graph(index), other.graph(index));
        const std::vector<ValueId> ids = valueIdsFor(reference.graph(index), other.graph(index), pairing);
        aligned =
            aligned.withGraph(index, renumbered(other.graph(index), pairing, ids, reference.graph(index).nodeLimit()));
        for (Signature& signature : aligned.signatures) {
            for (auto* ports : {&signature.inputs, &signature.outputs}) {
                for (Signature::Port& port : *ports)
                    port.value = signature.graph == index ? ids[indexOf(port.value)] : port.value;
            }
        }
    }
    return aligned;
}

} // namespace graft
