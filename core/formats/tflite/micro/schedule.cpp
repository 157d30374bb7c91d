#include "core/formats/tflite/micro/schedule.h"

#include "core/formats/tflite/micro/memory.h"
#include "core/graph/lists.h"
#include "core/graph/order.h"
#include <ranges>
#include <set>
#include <unordered_map>

namespace graft::micro {
namespace {

std::vector<NodeId> producersOf(const Graph& graph, const std::vector<ValueId>& tensors)
{
    std::vector<NodeId> producers(tensors.size());
    std::ranges::transform(tensors, producers.begin(), [&](ValueId id) { return graph.producer(id); });
    std::erase(producers, noNode);
    sortUnique(producers);
    return producers;
}

std::int64_t resultBytes(const Graph& graph, NodeId id)
{
    std::int64_t bytes = 0;
    for (const ValueId output : graph.node(id).outputs)
        bytes += bytesInArena(graph, output);
    return bytes;
}

} // namespace

std::vector<NodeId> depthFirstOrder(const Graph& graph)
{
    // For each op, the most bytes that computing it takes at once, beyond its own results.
    Ints excess(graph.nodeLimit());
    const auto bestFirst = [&](const std::vector<ValueId>& tensors) {
        std::vector<NodeId> producers = producersOf(graph, tensors);
        std::ranges::stable_sort(producers, std::greater(), [&](NodeId id) { return excess[indexOf(id)]; });
        return producers;
    };
    for (const NodeId id : graph.order()) {
        std::int64_t held = 0;
        std::int64_t peak = 0;
        for (const NodeId producer : bestFirst(graph.node(id).inputs)) {
            held += resultBytes(graph, producer);
            peak = std::max(peak, held + excess[indexOf(producer)]);
        }
        excess[indexOf(id)] = std::max(peak - resultBytes(graph, id), held);
    }

    std::vector<NodeId> roots = bestFirst(graph.outputs());
    append(roots, graph.order());
    std::vector<std::pair<NodeId, bool>> stack;
    const auto push = [&](const std::vector<NodeId>& ids) {
        for (const NodeId id : ids | std::views::reverse)
            stack.emplace_back(id, false);
    };
    std::vector<NodeId> order;
    std::vector<bool> isSeen(graph.nodeLimit());
    for (push(roots); !stack.empty();) {
        const auto [id, isReady] = stack.back();
        stack.pop_back();
        if (isReady)
            order.push_back(id);
        if (isSeen[indexOf(id)])
            continue;
        isSeen[indexOf(id)] = true;
        stack.emplace_back(id, true);
        push(bestFirst(graph.node(id).inputs));
    }
    return order;
}

std::vector<NodeId> greedyOrder(const Graph& graph)
{
    const std::vector<std::size_t> positions = positionsOf(graph);
    std::vector<std::size_t> waiting(graph.nodeLimit());
    std::unordered_map<ValueId, std::set<NodeId>> pendingReaders;
    for (const NodeId id : graph.order()) {
        graph.node(id).forEachAwaited([&](ValueId input) {
            waiting[indexOf(id)] += graph.producer(input) != noNode ? 1 : 0;
            pendingReaders[input].insert(id);
        });
    }
    // An op is offered again when it comes to free more, and its older entries are skipped.
    std::set<std::tuple<std::int64_t, std::size_t, NodeId>> ready;
    const auto offer = [&](NodeId id) {
        std::int64_t growth = resultBytes(graph, id);
        for (const ValueId input : waiting[indexOf(id)] == 0
                                       ? std::set(graph.node(id).inputs.begin(), graph.node(id).inputs.end())
                                       : std::set<ValueId>())
            growth -= pendingReaders[input].size() == 1 && !graph.isPinned(input) ? bytesInArena(graph, input) : 0;
        if (waiting[indexOf(id)] == 0)
            ready.emplace(growth, positions[indexOf(id)], id);
    };
    std::ranges::for_each(graph.order(), offer);

    std::vector<NodeId> order;
    std::vector<bool> hasRun(graph.nodeLimit());
    while (!ready.empty()) {
        const NodeId id = std::get<NodeId>(ready.extract(ready.begin()).value());
        if (hasRun[indexOf(id)])
            continue;
        hasRun[indexOf(id)] = true;
        order.push_back(id);
        graph.node(id).forEachAwaited([&](ValueId input) {
            if (auto& readers = pendingReaders[input]; readers.erase(id) > 0 && readers.size() == 1)
                offer(*readers.begin());
        });
        for (const ValueId output : graph.node(id).outputs) {
            for (const NodeId reader : graph.readers(output)) {
                --waiting[indexOf(reader)];
                offer(reader);
            }
        }
    }
    return order;
}

} // namespace graft::micro
