#include "views/scene/change_picture.h"

#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include "core/graph/region.h"

#include <ranges>

namespace graft {
namespace {

constexpr std::size_t mostChangesDrawn = 16;
constexpr std::size_t mostNeighbours = 3;

void addNeighbours(std::vector<NodeId>& nodes, const Graph& graph, NodeId id)
{
    std::vector<NodeId> sources;
    for (const ValueId input : graph.node(id).inputs) {
        if (graph.producer(input) != noNode && !unpacksWeights(graph, graph.producer(input)))
            sources.push_back(graph.producer(input));
    }
    append(nodes, sources | std::views::take(mostNeighbours));
    for (const ValueId output : graph.node(id).outputs | std::views::take(mostNeighbours))
        append(nodes, graph.readers(output) | std::views::take(mostNeighbours));
}

} // namespace

Picture pictureOfChanges(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                         SceneSource& scenes, const std::stop_token& stop)
{
    const auto first = std::ranges::find_if(changes, [](const NodeChange& change) { return change.node != noNode; });
    if (first == changes.end())
        return {};
    const std::size_t index = first->graph;
    std::vector<NodeId> nodes;
    for (const NodeChange& change : std::ranges::subrange(first, changes.end()) | std::views::take(mostChangesDrawn)) {
        for (const Graph* graph : {&before.graph(index), &after.graph(index)}) {
            if (change.graph == index && graph->has(change.node)) {
                nodes.push_back(change.node);
                addNeighbours(nodes, *graph, change.node);
            }
        }
    }
    sortUnique(nodes);
    Picture picture;
    for (const auto& [model, caption] : {std::pair(&before, "Before"), std::pair(&after, "After")}) {
        const auto scene =
            scenes.sketchOf({std::make_shared<const Graph>(extractRegion(model->graph(index), nodes)), index}, stop);
        picture.push_back(
            {scene, {.marks = changeMarks(*scene, changes)}, scene->bounds.adjusted(-40, -8, 40, 8), caption});
    }
    return picture;
}

} // namespace graft
