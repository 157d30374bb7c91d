#include "core/rewrite/rounding.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"

namespace graft {

bool rounds(const Graph& graph, NodeId id)
{
    const Kind kind = graph.node(id).kind;
    return kind == Kind::Quantize || kind == Kind::Round || contains(fakeQuantKinds, kind) || isHybrid(graph, id);
}

bool hasIntegerSteps(const Graph& graph)
{
    return std::ranges::any_of(graph.order(), [&](NodeId id) {
        return rounds(graph, id) || std::ranges::any_of(graph.node(id).outputs, [&](ValueId output) {
                   return graph.has(output) && !graph.value(output).quantization.empty();
               });
    });
}

bool roundsAnywhere(const Model& model)
{
    return std::ranges::any_of(model.graphs, [](const auto& graph) {
        return std::ranges::any_of(graph->order(), [&](NodeId id) { return rounds(*graph, id); });
    });
}

std::vector<bool> nodesFeedingRounding(const Model& model, std::size_t index)
{
    const Graph& graph = model.graph(index);
    std::vector<bool> feeds(graph.nodeLimit());
    // One signature of many reaches the others only through state or calls.
    const bool standsAlone = std::ranges::count(model.signatures, index, &Signature::graph) > 0 &&
                             std::ranges::none_of(graph.order(), [&](NodeId id) {
                                 return graph.node(id).kind == Kind::Opaque || rounds(graph, id);
                             });
    if (standsAlone || !roundsAnywhere(model))
        return feeds;
    // State, loops and calls may carry a result to any other op.
    const bool resultsReturn = isCalled(model, index);
    for (auto id = graph.order().rbegin(); id != graph.order().rend(); ++id) {
        for (const ValueId output : graph.node(*id).outputs) {
            const bool reaches = std::ranges::any_of(graph.readers(output), [&](NodeId reader) {
                return feeds[indexOf(reader)] || graph.node(reader).kind == Kind::Opaque || rounds(graph, reader);
            });
            if (reaches || (resultsReturn && graph.isPinned(output)))
                feeds[indexOf(*id)] = true;
        }
    }
    return feeds;
}

bool anyMarked(const std::vector<bool>& marks, const std::vector<NodeId>& nodes)
{
    return std::ranges::any_of(nodes, [&](NodeId id) { return marks[indexOf(id)]; });
}

} // namespace graft
