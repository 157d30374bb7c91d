// x / keep × Floor(keep + RandomUniform), and the later forms of tf.nn.dropout  =>  x

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

const Node* makerOf(const Graph& graph, ValueId id, std::string_view ops)
{
    const Node* node = graph.sharedNode(graph.producer(id)).get();
    return node && !node->inputs.empty() && contains(wordsOf(ops), node->op) ? node : nullptr;
}

/// Whether it is uniform noise, moved and stretched.
bool isNoise(const Graph& graph, ValueId id, int steps = 3)
{
    const Node* step = steps > 0 ? makerOf(graph, id, "Add AddV2 Mul") : nullptr;
    return step ? std::ranges::any_of(step->inputs, [&](ValueId input) { return isNoise(graph, input, steps - 1); })
                : makerOf(graph, id, "RandomUniform") != nullptr;
}

bool isRandomMask(const Graph& graph, ValueId id)
{
    const Node* cast = makerOf(graph, id, "Cast");
    const Node* test = makerOf(graph, cast ? cast->inputs.front() : id, "Floor GreaterEqual");
    return test && isNoise(graph, test->inputs.front());
}

Outcome matchRemoveDropout(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const bool selects = node.op == "SelectV2";
    if ((node.op != "Mul" && !selects) || node.inputs.size() < 2 || !isRandomMask(graph, node.inputs[selects ? 0 : 1]))
        return NoMatch{};
    const ValueId scaled = node.inputs[selects ? 1 : 0];
    const Node* scaling = makerOf(graph, scaled, "RealDiv Div Mul");
    if (!scaling || graph.type(scaling->inputs.back()).rank() > 0)
        return Declined{"the kept elements are not scaled up as dropout does"};
    return Match{
        {graph.producer(scaled), id},
        "dropout",
        [result = graph.output(id), input = scaling->inputs.front()](Rewriter& edit) { edit.bypass(result, input); }};
}

} // namespace

Rule removeDropout()
{
    return {.name = "remove-dropout",
            .title = "Remove dropout",
            .family = RuleFamily::Cleanup,
            .description = "Dropout that was left in from training goes.",
            .fidelity = Fidelity::Lossy,
            .isDefault = false,
            .roots = {Kind::Mul, Kind::Elementwise},
            .match = matchRemoveDropout};
}

} // namespace graft::rules
