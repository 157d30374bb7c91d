#include "core/graph/order.h"

#include "core/graph/error.h"

#include <algorithm>
#include <optional>
#include <queue>

namespace graft {
namespace {

bool ordersItsReaders(const Graph& graph, ValueId id)
{
    return graph.producer(id) != noNode && graph.value(id).storage != Storage::Carried;
}

/// Most edits leave every node able to run at its place, which is much quicker to confirm than to arrange.
std::optional<std::vector<NodeId>> orderOfPlaces(const Graph& graph, const std::vector<std::size_t>& places)
{
    const auto placeOf = [&](NodeId id) { return std::pair(places[indexOf(id)], id); };
    std::vector<NodeId> order;
    order.reserve(graph.order().size());
    NodeId lastOpaque = noNode;
    for (const NodeId id : graph.order()) {
        if (!graph.has(id))
            continue;
        const Node& node = graph.node(id);
        bool isEarly = false;
        const auto follow = [&](NodeId other) {
            isEarly = isEarly || (other != noNode && placeOf(other) >= placeOf(id));
        };
        node.forEachAwaited([&](ValueId input) { follow(graph.producer(input)); });
        if (node.kind == Kind::Opaque)
            follow(std::exchange(lastOpaque, id));
        if (isEarly)
            return std::nullopt;
        order.push_back(id);
    }
    // Only the new nodes, at the end, are out of order.
    const auto added = std::ranges::is_sorted_until(order, {}, placeOf);
    std::ranges::sort(added, order.end(), {}, placeOf);
    std::ranges::inplace_merge(order, added, {}, placeOf);
    return order;
}

} // namespace

std::vector<std::size_t> positionsOf(const Graph& graph)
{
    std::vector<std::size_t> positions(graph.nodeLimit());
    for (std::size_t position = 0; position < graph.order().size(); ++position)
        positions[indexOf(graph.order()[position])] = position;
    return positions;
}

std::vector<NodeId> executionOrder(const Graph& graph, const std::vector<std::size_t>& places)
{
    if (auto order = orderOfPlaces(graph, places))
        return std::move(*order);
    using Entry = std::pair<std::size_t, NodeId>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    std::vector<std::size_t> waiting(graph.nodeLimit());
    std::vector<NodeId> nextOpaque(graph.nodeLimit(), noNode);
    NodeId lastOpaque = noNode;
    std::size_t count = 0;

    for (const NodeId id : graph.order()) {
        if (!graph.has(id))
            continue;
        ++count;
        const Node& node = graph.node(id);
        node.forEachAwaited([&](ValueId input) { waiting[indexOf(id)] += ordersItsReaders(graph, input) ? 1 : 0; });
        if (node.kind == Kind::Opaque) {
            if (lastOpaque != noNode) {
                nextOpaque[indexOf(lastOpaque)] = id;
                ++waiting[indexOf(id)];
            }
            lastOpaque = id;
        }
        if (waiting[indexOf(id)] == 0)
            ready.emplace(places[indexOf(id)], id);
    }

    const auto release = [&](NodeId id) {
        if (id != noNode && --waiting[indexOf(id)] == 0)
            ready.emplace(places[indexOf(id)], id);
    };
    std::vector<NodeId> order;
    order.reserve(count);
    while (!ready.empty()) {
        const NodeId id = ready.top().second;
        ready.pop();
        order.push_back(id);
        release(nextOpaque[indexOf(id)]);
        for (const ValueId output : graph.node(id).outputs) {
            if (ordersItsReaders(graph, output))
                std::ranges::for_each(graph.readers(output), release);
        }
    }
    if (order.size() != count)
        fail("the change would break the graph: it has a cycle");
    return order;
}

} // namespace graft
