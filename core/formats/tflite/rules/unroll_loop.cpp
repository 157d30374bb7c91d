// WHILE(counters that start as constants, …)  =>  the ops of its body, once for each turn

#include "core/formats/tflite/rules/callee.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"
#include <map>
#include <unordered_map>

namespace graft::rules {
namespace {

constexpr std::int64_t mostUnrolledOps = 20'000;

/// For each tensor, the integer or truth value that it is sure to be.
using Counters = std::vector<std::optional<std::int64_t>>;

std::optional<std::int64_t> counterIn(const Graph& graph, ValueId id)
{
    const auto constant = constantOf(graph, id);
    const bool isCounter =
        constant && constant->size() == 1 && contains(std::array{DType::Int32, DType::Bool}, graph.type(id).dtype);
    return isCounter ? std::optional(static_cast<std::int64_t>(constant->stored(0))) : std::nullopt;
}

Counters countersAfter(const Graph& graph, const Counters& inputs)
{
    using Operation = std::function<std::int64_t(std::int64_t, std::int64_t)>;
    static const std::map<std::string_view, Operation> operations{{"ADD", std::plus()},
                                                                  {"SUB", std::minus()},
                                                                  {"MUL", std::multiplies()},
                                                                  {"LESS", std::less()},
                                                                  {"LESS_EQUAL", std::less_equal()},
                                                                  {"GREATER", std::greater()},
                                                                  {"GREATER_EQUAL", std::greater_equal()},
                                                                  {"NOT_EQUAL", std::not_equal_to()},
                                                                  {"LOGICAL_AND", std::logical_and()}};
    std::unordered_map<ValueId, std::optional<std::int64_t>> known;
    for (std::size_t slot = 0; slot < inputs.size(); ++slot)
        known[graph.inputs()[slot]] = inputs[slot];
    const auto of = [&](ValueId id) { return known.contains(id) ? known[id] : counterIn(graph, id); };
    for (const NodeId id : graph.order()) {
        const Node& node = graph.node(id);
        if (node.inputs.empty() || node.outputs.size() != 1 || !of(node.inputs.front()))
            continue;
        const bool isCopy = node.kind == Kind::Cast && graph.type(node.outputs.front()).dtype == DType::Int32;
        if (isCopy || keepsElements(node.kind))
            known[node.outputs.front()] = of(node.inputs.front());
        else if (operations.contains(node.op) && graph.op(id) && of(node.inputs.back()))
            known[node.outputs.front()] =
                static_cast<std::int32_t>(operations.at(node.op)(*of(node.inputs.front()), *of(node.inputs.back())));
    }
    Counters results;
    for (const ValueId output : graph.outputs())
        results.push_back(of(output));
    return results;
}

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
    Counters counters;
    for (const ValueId input : node.inputs)
        counters.push_back(counterIn(model.graph(index), input));
    for (std::int64_t turns = 0; turns * std::max<std::int64_t>(std::ssize(body->order()), 1) <= mostUnrolledOps;
         ++turns) {
        const auto goesOn = countersAfter(*condition, counters).front();
        if (!goesOn)
            return Declined{"its length depends on the data or on a dynamic size"};
        if (*goesOn == 0)
            return Match{{id}, "WHILE of " + countText(turns, "turn"), [=](Rewriter& edit) {
                             inlineCall(edit, id, *body, turns);
                         }};
        counters = countersAfter(*body, counters);
    }
    return Declined{fmt::format("it would make over {} ops", mostUnrolledOps)};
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
