#include "core/graph/model.h"

#include "core/graph/edit.h"
#include "core/graph/lists.h"

#include <map>
#include <utility>

namespace graft {

Model Model::of(Graph graph)
{
    return {.graphs = {std::make_shared<const Graph>(std::move(graph))}};
}

Model Model::withGraph(std::size_t index, Graph graph) const
{
    Model next = *this;
    next.graphs.at(index) = std::make_shared<const Graph>(std::move(graph));
    return next;
}

std::vector<Call> callsOf(const Model& model, const Node& node)
{
    std::vector<Call> calls = node.kind == Kind::Opaque ? model.graph(0).dialect().calls(node) : std::vector<Call>();
    std::erase_if(calls, [&](const Call& call) { return call.graph >= model.graphs.size(); });
    return calls;
}

std::shared_ptr<const Graph> withCallsRenumbered(const std::shared_ptr<const Graph>& graph, const Renumbering& renumber)
{
    std::optional<Edit> edit;
    for (const NodeId id : graph->order()) {
        const Node& node = graph->node(id);
        if (node.kind == Kind::Opaque && !graph->dialect().calledGraphs(node).empty())
            (edit ? *edit : edit.emplace(*graph)).replace(id, graph->dialect().withCallsRenumbered(node, renumber));
    }
    return edit ? std::make_shared<const Graph>(std::move(*edit).assembled()) : graph;
}

bool isCalled(const Model& model, std::size_t index)
{
    return std::ranges::any_of(model.graphs, [&](const auto& graph) {
        return std::ranges::any_of(graph->order(), [&](NodeId id) {
            const Node& node = graph->node(id);
            return node.kind == Kind::Opaque &&
                   contains(graph->dialect().calledGraphs(node), static_cast<std::int64_t>(index));
        });
    });
}

ModelSize sizeOf(const Model& model)
{
    ModelSize size;
    // Weights lie mostly in order, so sorting them misses the cache less than a hash set would.
    std::vector<std::string_view> weights;
    for (const auto& graph : model.graphs) {
        size.ops += std::ssize(graph->order());
        for (const ValueId id : graph->values()) {
            const auto& data = graph->value(id).data;
            if (data && !data->empty())
                weights.push_back(data->text());
        }
    }
    std::ranges::stable_sort(weights, {}, [](std::string_view bytes) { return bytes.data(); });
    for (const char* counted = nullptr; const std::string_view bytes : weights)
        size.weightBytes += std::exchange(counted, bytes.data()) == bytes.data() ? 0 : std::ssize(bytes);
    return size;
}

std::vector<std::pair<std::string, std::int64_t>> opCounts(const Model& model)
{
    std::map<std::string, std::int64_t> counts;
    for (const auto& graph : model.graphs) {
        for (const NodeId id : graph->order())
            ++counts[graph->node(id).op];
    }
    std::vector<std::pair<std::string, std::int64_t>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted,
                             [](const auto& first, const auto& second) { return first.second > second.second; });
    return sorted;
}

} // namespace graft
