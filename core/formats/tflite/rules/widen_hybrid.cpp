// CONV_2D(float x, int8 weights)  =>  CONV_2D(x, the weights as floats)
// The hybrid kernel also rounds its input, so results come closer to those of the model as it was trained.

#include "core/formats/tflite/ops/versions.h"
#include "core/formats/tflite/rules/speller.h"
#include "core/graph/print.h"

namespace graft::rules {
namespace {

Outcome matchWidenHybrid(const Graph& graph, NodeId id, const RuleSettings& settings)
{
    const auto refusal = refusalFor(settings, graph, id);
    if (!refusal || refusal->code != "type" || graph.dialect().family(graph.node(id)) != Family::Layer ||
        !isHybrid(graph, id))
        return NoMatch{};
    std::vector<ValueId> narrow = graph.node(id).inputs;
    std::erase_if(narrow, [&](ValueId input) { return !graph.has(input) || bitWidth(graph.type(input).dtype) > 8; });
    // The first hybrid models call their signed bytes uint8.
    const auto isReadable = [&](ValueId input) {
        return constantOf(graph, input) && graph.type(input).dtype != DType::UInt8;
    };
    if (!std::ranges::all_of(narrow, isReadable))
        return Declined{"its weights are computed, in blocks or in an old format"};
    return Match{{id}, graph.node(id).op + " with float weights", [=](Edit& edit) {
                     Node node = edit.graph().node(id);
                     for (const ValueId input : narrow) {
                         const Constant weights = constantOf(edit.graph(), input).value();
                         std::ranges::replace(node.inputs, input,
                                              edit.addNamed(floatConstant(labelOf(edit.graph(), input) + "/float",
                                                                          weights.shape(), weights.reals())));
                     }
                     edit.replace(id, tflite::withExactVersion(edit.graph(), std::move(node)));
                 }};
}

} // namespace

Rule widenHybrid()
{
    Rule rule = lowering("widen-hybrid", "Give a hybrid layer float weights",
                         "A float layer with integer weights gets float ones, of four times the size.", Fidelity::Lossy,
                         "", nullptr);
    rule.matchWith = matchWidenHybrid;
    return rule;
}

} // namespace graft::rules
