// WHILE(counters that start as constants, …)  =>  the ops of its body, once for each turn

#include "core/formats/tflite/ops/loop_turns.h"
#include "core/formats/tflite/rules/callee.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include <map>

namespace graft::rules {
namespace {

constexpr std::int64_t mostUnrolledOps = 20'000;

Outcome matchLoop(const Model& model, std::size_t index, NodeId id)
{
    const Node& node = model.graph(index).node(id);
    const auto condition = calleeOf(model, index, node, "cond_subgraph_index");
    const auto body = calleeOf(model, index, node, "body_subgraph_index");
    const auto hasEffects = [&](NodeId each) { return condition->node(each).kind == Kind::Opaque; };
    if (!condition || !body || condition->outputs().size() != 1 ||
        std::ranges::any_of(condition->order(), hasEffects) || body->outputs().size() != node.inputs.size() ||
        node.outputs.size() != node.inputs.size())
        return Declined{"its subgraphs have state, or do not fit it"};
    const std::int64_t most = mostUnrolledOps / std::max<std::int64_t>(std::ssize(body->order()), 1);
    const auto turns = tflite::turnsOf(model.graph(index), node, *condition, *body, most);
    if (!turns)
        return Declined{"its length depends on the data or on a dynamic size"};
    if (*turns > most)
        return Declined{fmt::format("it would make over {} ops", mostUnrolledOps)};
    return Match{
        {id}, "WHILE of " + countText(*turns, "turn"), [=](Rewriter& edit) { inlineCall(edit, id, *body, *turns); }};
}

std::map<NodeId, Outcome> matchLoops(const Model& model, std::size_t index, const RuleSettings& /*settings*/)
{
    std::map<NodeId, Outcome> matches;
    for (const NodeId id : model.graph(index).order()) {
        if (model.graph(index).node(id).op == "WHILE")
            matches[id] = matchLoop(model, index, id);
    }
    return matches;
}

} // namespace

Rule unrollLoop()
{
    return lowering("unroll-loop", "Unroll a loop", "A WHILE of constant length becomes its body, once for each turn.",
                    matchLoops);
}

} // namespace graft::rules
