// FakeQuant(x)  =>  x

#include "core/rewrite/rule.h"

namespace graft::rules {
namespace {

Outcome matchFakeQuant(const Graph& graph, NodeId id)
{
    const auto op = graph.op(id);
    if (!op)
        return NoMatch{};
    return Match{
        {id}, graph.node(id).op + " goes", [result = graph.output(id), input = op->operands.front()](Rewriter& edit) {
            edit.bypass(result, input);
        }};
}

} // namespace

Rule stripFakeQuant()
{
    return {.name = "strip-fake-quant",
            .title = "Remove FakeQuants",
            .family = RuleFamily::Quantization,
            .description = "A FakeQuant goes, and with it its rounding, its clamp and its range.",
            .fidelity = Fidelity::Lossy,
            .isDefault = false,
            .roots = fakeQuantKinds,
            .match = matchFakeQuant};
}

} // namespace graft::rules
