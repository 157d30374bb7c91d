#include "core/inspect/reach.h"

#include "core/graph/lists.h"

namespace graft {

std::unordered_set<NodeId> reachOf(const Graph& graph, std::vector<ValueId> tensors, Direction direction)
{
    const bool goesUp = direction == Direction::Upstream;
    std::unordered_set<NodeId> reached;
    while (!tensors.empty()) {
        const ValueId id = tensors.back();
        tensors.pop_back();
        for (const NodeId next : goesUp ? std::vector{graph.producer(id)} : graph.readers(id)) {
            if (next != noNode && reached.insert(next).second)
                append(tensors, goesUp ? graph.node(next).inputs : graph.node(next).outputs);
        }
    }
    return reached;
}

} // namespace graft
