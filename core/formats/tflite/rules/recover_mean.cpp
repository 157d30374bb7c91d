// MUL(SUM(x), 1 / n), DIV(SUM(x), n)  =>  MEAN(x)

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchRecoverMean(const Graph& graph, NodeId id)
{
    const auto op = graph.op(id);
    if (!op || !isFloatOp(graph, id, 2))
        return NoMatch{};
    const std::size_t slot = op->kind == Kind::Mul && constantOf(graph, op->operands[0]) ? 1 : 0;
    const ValueId total = op->operands[slot];
    const auto sum = producerNamed(graph, total, "SUM", 2) ? graph.op(graph.producer(total)) : std::nullopt;
    const auto number = sum ? scalarBeside(graph, op->operands[1 - slot], total) : std::nullopt;
    if (!number)
        return NoMatch{};
    Shape sizes;
    for (const std::int64_t axis : sum->params.axes)
        sizes.push_back(graph.shape(sum->operands.front())[axis]);
    const auto count = static_cast<double>(elementCount(sizes).value_or(0));
    if (!(std::abs((op->kind == Kind::Mul ? count * *number : count / *number) - 1) < 1e-6))
        return NoMatch{};
    if (graph.soleReader(total) != id)
        return Declined{"something else uses the sum"};
    const std::vector nodes{graph.producer(total), id};
    return spelled(nodes, opNames(graph, nodes) + " → MEAN",
                   [origin = sum->origin](Speller& s) { return s.op("MEAN", origin->inputs, origin->attributes); });
}

} // namespace

Rule recoverMean()
{
    return {.name = "recover-mean",
            .title = "Recover a mean",
            .family = RuleFamily::Layers,
            .description = "A SUM that is divided by its number of terms becomes MEAN.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Div},
            .match = matchRecoverMean};
}

} // namespace graft::rules
