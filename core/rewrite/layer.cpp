#include "core/rewrite/layer.h"

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

namespace graft {
namespace {

/// The only op that reads a tensor, with the identities on the way to it.
std::vector<NodeId> pathToReader(const Graph& graph, ValueId id)
{
    std::vector<NodeId> path;
    for (NodeId reader = graph.soleReader(id); graph.fusedOp(reader); reader = graph.soleReader(graph.output(reader))) {
        path.push_back(reader);
        if (graph.node(reader).kind != Kind::Identity)
            return path;
    }
    return {};
}

void takeIn(const Graph& graph, Stage& stage, const std::vector<NodeId>& path)
{
    append(stage.nodes, path);
    stage.result = graph.output(path.back());
    if (const ReluForm* fused = reluOfActivation(graph.fusedOp(path.back()).value().activation))
        stage.bounds = fused->bounds;
}

bool isAffine(const Graph& graph, NodeId id)
{
    using enum Kind;
    const Node& node = graph.node(id);
    return contains(std::array{BiasAdd, BatchNorm, BatchToSpace}, node.kind) ||
           (contains(std::array{Add, Sub, Mul}, node.kind) &&
            std::ranges::any_of(node.inputs, [&](ValueId input) { return storedWeights(graph, input) != noValue; }));
}

void takeInActivations(const Graph& graph, Stage& stage)
{
    for (auto path = pathToReader(graph, stage.result); !path.empty(); path = pathToReader(graph, stage.result)) {
        const auto clamp = clampOf(graph, path.back());
        const auto bounds = clamp && clamp->obstacle.empty() ? combined(stage.bounds, clamp->bounds) : std::nullopt;
        if (!bounds)
            return;
        takeIn(graph, stage, path);
        stage.bounds = *bounds;
    }
}

} // namespace

Layer layerAt(const Graph& graph, NodeId id)
{
    Layer layer;
    Stage& own = layer.own;
    takeIn(graph, own, {id});
    for (auto path = pathToReader(graph, own.result);
         own.bounds == Bounds{} && !path.empty() && isAffine(graph, path.back());
         path = pathToReader(graph, own.result))
        takeIn(graph, own, path);
    takeInActivations(graph, own);
    const auto path = pathToReader(graph, own.result);
    if (!path.empty() && graph.node(path.back()).kind == Kind::Add && !isAffine(graph, path.back())) {
        takeIn(graph, layer.residual.emplace(), path);
        takeInActivations(graph, *layer.residual);
    }
    return layer;
}

NodeId fakeQuantAfter(const Graph& graph, ValueId id)
{
    for (std::vector<ValueId> pending{id}; !pending.empty();) {
        const ValueId tensor = pending.back();
        pending.pop_back();
        for (const NodeId reader : graph.readers(tensor)) {
            const Node& node = graph.node(reader);
            if (node.inputs.empty() || node.inputs.front() != tensor)
                continue;
            if (contains(fakeQuantKinds, node.kind))
                return reader;
            if (keepsElements(node.kind))
                append(pending, node.outputs);
        }
    }
    return noNode;
}

ValueId beforeMoves(const Graph& graph, ValueId id)
{
    for (NodeId producer = graph.producer(id); producer != noNode; producer = graph.producer(id)) {
        const Node& node = graph.node(producer);
        if ((!keepsElements(node.kind) && node.kind != Kind::Transpose) || node.inputs.empty() ||
            node.inputs.front() == noValue)
            break;
        id = node.inputs.front();
    }
    return id;
}

} // namespace graft
