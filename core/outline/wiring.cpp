#include "core/outline/wiring.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"

#include <unordered_map>

namespace graft {
namespace {

bool startsStage(const Graph& graph, const Node& node, Family family)
{
    if ((family != Family::Layer && family != Family::Pool && node.kind != Kind::ResizeNearest) ||
        node.inputs.empty() || node.outputs.empty() || !graph.has(node.inputs[0]) || !graph.has(node.outputs[0]))
        return false;
    const Shape& before = graph.shape(node.inputs[0]);
    const Shape& after = graph.shape(node.outputs[0]);
    // Axis 2 is one of the picture's, wherever the channels are.
    return before.size() == 4 && after.size() == 4 && after[2] > 1 &&
           2 * std::min(before[2], after[2]) <= std::max(before[2], after[2]) + 1;
}

} // namespace

Wiring::Wiring(const Graph& graph) : m_graph(graph), m_ops(graph.nodeLimit())
{
    struct Origin {
        NodeId source = noNode;
        bool isActivation = false;
        bool isLive = false;
    };
    std::vector<Origin> origins(graph.valueLimit());
    for (const ValueId input : graph.inputs())
        origins[indexOf(input)] = {noNode, true, true};
    std::unordered_map<std::string_view, std::uint32_t> numbers;
    m_order.reserve(graph.order().size());
    m_reads.reserve(2 * graph.order().size());
    for (const NodeId id : graph.order()) {
        if (isPartOfReaders(graph, id))
            continue;
        const Node& node = graph.node(id);
        const auto [number, isNew] = numbers.try_emplace(node.op, m_types.size());
        if (isNew)
            m_types.push_back({node.op, graph.dialect().family(node), node.kind});
        Op& op = m_ops[indexOf(id)];
        op.type = number->second;
        op.startsStage = startsStage(graph, node, m_types[op.type].family);
        op.isLive = std::ranges::any_of(
            node.inputs, [&](ValueId input) { return input != noValue && origins[indexOf(input)].isLive; });
        op.firstRead = static_cast<std::uint32_t>(m_reads.size());
        node.forEachAwaited([&](ValueId input) {
            if (origins[indexOf(input)].isActivation)
                m_reads.push_back({input, origins[indexOf(input)].source});
        });
        op.readCount = static_cast<std::uint32_t>(m_reads.size()) - op.firstRead;
        for (const ValueId output : node.outputs) {
            if (output != noValue)
                origins[indexOf(output)] = {id, true, op.isLive};
        }
        m_order.push_back(id);
    }
}

} // namespace graft
