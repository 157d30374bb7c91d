#include "core/run/litert/attribution.h"

#include "core/graph/constant.h"
#include "core/graph/order.h"
#include "core/run/litert/xnnpack_events.h"

#include <queue>
#include <ranges>

namespace graft::litert {
namespace {

/// Follows how LiteRT cuts a graph up: each time that XNNPACK has a turn, it runs all of its ops that can run then.
class Partitions {
public:
    Partitions(const Graph& graph, std::vector<bool> isBuiltin)
        : m_graph(graph), m_isBuiltin(std::move(isBuiltin)), m_waits(m_isBuiltin.size()), m_followers(m_waits.size())
    {
        const std::vector<std::size_t> positions = positionsOf(graph);
        std::optional<std::size_t> lastEffect;
        for (std::size_t position = 0; position < m_waits.size(); ++position) {
            const auto await = [&](std::size_t earlier) {
                ++m_waits[position];
                m_followers[earlier].push_back(position);
            };
            const Node& node = graph.node(graph.order()[position]);
            node.forEachAwaited([&](ValueId input) {
                if (const NodeId producer = graph.producer(input);
                    producer != noNode && !isFolded(positions[indexOf(producer)]))
                    await(positions[indexOf(producer)]);
            });
            if (node.kind == Kind::Opaque && lastEffect)
                await(*lastEffect);
            if (node.kind == Kind::Opaque)
                lastEffect = position;
            if (m_waits[position] == 0 && !m_isBuiltin[position] && !isFolded(position))
                m_ready.push(position);
        }
    }

    void runBuiltin(std::size_t position)
    {
        // A turn of XNNPACK whose ops were all optimized away leaves no event.
        if (m_waits[position] > 0)
            runDelegated();
        release(position);
    }

    std::vector<NodeId> runDelegated()
    {
        std::vector<NodeId> ops;
        while (!m_ready.empty()) {
            const std::size_t position = m_ready.top();
            m_ready.pop();
            ops.push_back(m_graph.order()[position]);
            release(position);
        }
        return ops;
    }

private:
    /// XNNPACK unpacks weights once, as it loads.
    bool isFolded(std::size_t position) const
    {
        return !m_isBuiltin[position] && unpacksWeights(m_graph, m_graph.order()[position]);
    }

    void release(std::size_t position)
    {
        for (const std::size_t follower : m_followers[position]) {
            if (--m_waits[follower] == 0 && !m_isBuiltin[follower])
                m_ready.push(follower);
        }
    }

    const Graph& m_graph;
    std::vector<bool> m_isBuiltin;
    std::vector<std::size_t> m_waits;
    std::vector<std::vector<std::size_t>> m_followers;
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> m_ready;
};

OpTimes::value_type timesIn(const Graph& graph, const std::vector<Event>& events)
{
    OpTimes::value_type times;
    std::vector<bool> isBuiltin(graph.order().size());
    for (const Event& event : events) {
        if (event.op < isBuiltin.size())
            isBuiltin[event.op] = true;
    }
    for (std::size_t position = 0; position < isBuiltin.size(); ++position)
        times[graph.order()[position]].kernels = isBuiltin[position] ? Kernels::Builtin : Kernels::Xnnpack;
    Partitions partitions(graph, isBuiltin);
    const auto isOfOp = [&](const Event& event) { return event.op < isBuiltin.size(); };
    for (auto next = events.begin(); next != events.end();) {
        if (isOfOp(*next)) {
            partitions.runBuiltin(next->op);
            times[graph.order()[next->op]].seconds += next->seconds;
            ++next;
            continue;
        }
        const std::span turn(next, std::find_if(next, events.end(), isOfOp));
        const std::vector<NodeId> ops = partitions.runDelegated();
        for (auto event = turn.begin(); const std::size_t owner : alignXnnpackEvents(turn, graph, ops)) {
            times[ops[owner]].seconds += event++->seconds;
            ++times[ops[owner]].operators;
        }
        next += std::ssize(turn);
    }
    return times;
}

} // namespace

OpTimes::value_type attribute(const std::vector<Event>& events, const Graph& ran, const Graph& original)
{
    if (events.empty())
        return {};
    const auto timed = timesIn(ran, events);
    OpTimes::value_type times;
    // An op that a conversion added works for the op whose result it leads to. A copy that Graft added is left out.
    std::unordered_map<NodeId, NodeId> owners;
    for (const NodeId id : ran.order() | std::views::reverse) {
        NodeId& owner = owners[id] = noNode;
        for (const ValueId output : ran.node(id).outputs) {
            if (original.has(output) && original.producer(output) != noNode)
                owner = original.producer(output);
            else if (owner == noNode && ran.has(output) && !ran.readers(output).empty())
                owner = owners[ran.readers(output).front()];
        }
        if (original.has(id) && &original.dialect() == &ran.dialect())
            owner = id;
        if (owner == noNode)
            continue;
        OpTime& time = times.try_emplace(owner, OpTime{0, timed.at(id).kernels}).first->second;
        time.seconds += timed.at(id).seconds;
        time.operators += timed.at(id).operators;
    }
    return times;
}

} // namespace graft::litert
