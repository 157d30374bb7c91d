// SELECT(GREATER(x, 0), x, MUL(x, slopes))  =>  PRELU(x, slopes), or LEAKY_RELU for one slope

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchRecoverPrelu(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if ((node.op != "SELECT" && node.op != "SELECT_V2") || node.inputs.size() != 3 || contains(node.inputs, noValue))
        return NoMatch{};
    const Node* test = graph.sharedNode(graph.producer(node.inputs[0])).get();
    if (!test || !(test->op.starts_with("GREATER") || test->op.starts_with("LESS")) ||
        !isFloatOp(graph, graph.producer(node.inputs[0]), 2))
        return NoMatch{};
    const bool isZeroFirst = scalarBeside(graph, test->inputs[0], test->inputs[1]) == 0;
    const ValueId x = test->inputs[isZeroFirst ? 1 : 0];
    const std::size_t positive = test->op.starts_with("GREATER") != isZeroFirst ? 1 : 2;
    const Node* product = producerNamed(graph, node.inputs[3 - positive], "MUL", 2);
    if (scalarBeside(graph, test->inputs[isZeroFirst ? 0 : 1], x) != 0 || node.inputs[positive] != x || !product ||
        !contains(product->inputs, x))
        return NoMatch{};
    const ValueId slopes = product->inputs[product->inputs[0] == x ? 1 : 0];
    const auto numbers = constantOf(graph, slopes);
    if (!numbers || !broadcastsInto(numbers->shape(), graph.shape(x)) || graph.type(x).rank() > 4)
        return NoMatch{};
    const std::vector nodes{graph.producer(node.inputs[0]), graph.producer(node.inputs[3 - positive]), id};
    const auto slope = numbers->uniform();
    return spelled(nodes, opNames(graph, nodes) + (slope ? " → LEAKY_RELU" : " → PRELU"), [=](Speller& s) {
        return slope ? s.op("LEAKY_RELU", {x}, {{"alpha", *slope}}) : s.op("PRELU", {x, slopes});
    });
}

} // namespace

Rule recoverPrelu()
{
    return {.name = "recover-prelu",
            .title = "Recover a PReLU",
            .family = RuleFamily::Activations,
            .description = "A SELECT between a tensor and its product with slopes becomes PRELU or LEAKY_RELU.",
            .roots = {Kind::Pure, Kind::Elementwise},
            .match = matchRecoverPrelu};
}

} // namespace graft::rules
