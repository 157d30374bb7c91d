// RELU(RESHAPE(CONV_2D(x)))  =>  RESHAPE(RELU(CONV_2D(x))), so that the RELU can fuse

#include "core/graph/lists.h"
#include "core/rewrite/fusion.h"
#include "core/rewrite/rule.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

struct Mover {
    NodeId node;
    Op op;
};

std::optional<Mover> moverOf(const Graph& graph, ValueId id)
{
    using enum Kind;
    const NodeId node = graph.producer(id);
    if (node == noNode || !contains(std::array{Reshape, Squeeze, ExpandDims, Transpose, Gather, Slice, StridedSlice},
                                    graph.node(node).kind))
        return std::nullopt;
    auto op = graph.op(node);
    if (!op || !sameEncoding(graph.value(op->operands.front()), graph.value(id)))
        return std::nullopt;
    return Mover{node, std::move(*op)};
}

/// `movers` go from the activation upwards.
void hoist(Edit& edit, Op activation, const std::vector<Mover>& movers, ValueId result)
{
    const auto activatedLike = [&](ValueId id) { return edit.addLike(id, "activated"); };
    activation.operands = {movers.back().op.operands.front()};
    ValueId current = activatedLike(activation.operands.front());
    edit.placeAt(movers.back().node);
    edit.redefine(current, activation);
    for (auto mover = movers.rbegin(); mover != movers.rend(); ++mover) {
        Op op = mover->op;
        op.operands.front() = current;
        current = mover + 1 == movers.rend() ? result : activatedLike(edit.graph().output(mover->node));
        edit.modify(mover->node, op, {current});
    }
}

Outcome matchHoistActivation(const Graph& graph, NodeId id)
{
    const auto clamp = clampOf(graph, id);
    if (!clamp)
        return NoMatch{};
    std::vector<Mover> movers;
    std::vector<NodeId> nodes{id};
    ValueId top = clamp->input;
    bool isShared = false;
    while (auto mover = moverOf(graph, top)) {
        isShared = isShared || graph.soleReader(top) != nodes.back();
        top = mover->op.operands.front();
        nodes.push_back(mover->node);
        movers.push_back(std::move(*mover));
    }
    const auto fusion = movers.empty() ? std::nullopt : fusionInto(graph, top, nodes.back(), clamp->bounds);
    if (!fusion)
        return NoMatch{};
    if (!clamp->obstacle.empty() || !fusion->obstacle.empty())
        return Declined{clamp->obstacle.empty() ? fusion->obstacle : clamp->obstacle};
    if (isShared)
        return Declined{"something else uses a tensor on the way"};
    return Match{nodes, fmt::format("{} above {}", graph.node(id).op, graph.node(nodes.back()).op),
                 [activation = graph.op(id).value(), movers, result = graph.output(id)](Edit& edit) {
                     hoist(edit, activation, movers, result);
                 }};
}

} // namespace

Rule hoistActivation()
{
    return {.name = "hoist-activation",
            .title = "Move an activation up",
            .family = RuleFamily::Activations,
            .description = "An activation moves above ops that only move data, when it can then fuse.",
            .roots = {Kind::Relu, Kind::Relu6, Kind::ReluN1To1, Kind::Relu0To1},
            .match = matchHoistActivation};
}

} // namespace graft::rules
