// x × 0.5 × (1 + erf(x / √2)), or its form with TANH, in any order of the arithmetic  =>  GELU(x)

#include "core/formats/tflite/rules/speller.h"
#include "core/graph/names.h"
#include "core/notation/building.h"
#include "core/rewrite/gelu.h"

namespace graft::rules {
namespace {

bool hasGelu(const Dialect& dialect)
{
    return findNamed(dialect.opForms(), "GELU", &OpForm::op) != nullptr;
}

void becomeGelu(Rewriter& edit, const SpelledGelu& gelu)
{
    const Graph& graph = edit.graph();
    const ValueId result = graph.output(gelu.nodes.back());
    const std::size_t firstNew = graph.nodeLimit();
    // A custom op would not go on its own.
    for (const NodeId id : gelu.nodes)
        edit.remove(id);
    const ValueId made = graph.dialect().addOp(
        edit, {"GELU", {gelu.input}, {{"approximate", gelu.isApproximate ? "true" : "false"}}, labelOf(graph, result)});
    edit.replace(made, {.name = graph.value(made).name, .type = graph.type(result)});
    notation::handOver(edit, result, made, firstNew);
}

Outcome matchRecoverGelu(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const auto gelu = geluEndingAt(graph, id);
    if (!gelu)
        return NoMatch{};
    if (!hasGelu(graph.dialect()))
        return Declined{"this format or opset has no GELU"};
    if (isUsedOutside(graph, gelu->nodes))
        return Declined{"something else uses a part of the GELU"};
    if (std::string reason = whyRefusedIfNew(settings, "GELU", DType::Float32); !reason.empty())
        return Declined{std::move(reason)};
    return Match{gelu->nodes, opNames(graph, gelu->nodes) + " → GELU",
                 [=](Rewriter& edit) { becomeGelu(edit, *gelu); }};
}

} // namespace

Rule recoverGelu()
{
    return {.name = "recover-gelu",
            .title = "Recover a GELU",
            .family = RuleFamily::Activations,
            .description = "The arithmetic of a GELU, with tanh or with Erf, becomes one GELU.",
            .fidelity = Fidelity::Rounding,
            .roots = {Kind::Mul, Kind::Div},
            .matchWith = matchRecoverGelu};
}

} // namespace graft::rules
