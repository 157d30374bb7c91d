// Old converters gave the bias of a depthwise layer the quantized axis of its filter, which is 3.

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchFixScaleAxis(const Graph& graph, NodeId id)
{
    std::vector<ValueId> astray = graph.node(id).inputs;
    std::erase_if(astray, [&](ValueId input) {
        return !graph.has(input) || graph.value(input).quantization.axis == 0 ||
               graph.shape(input) != Shape{std::ssize(graph.value(input).quantization.scales)};
    });
    if (astray.empty())
        return NoMatch{};
    return Match{{id}, "the scales of a bias along axis 0", [astray](Edit& edit) {
                     for (const ValueId input : astray) {
                         Value bias = edit.graph().value(input);
                         bias.quantization.axis = 0;
                         edit.replace(input, std::move(bias));
                     }
                 }};
}

} // namespace

Rule fixScaleAxis()
{
    return lowering("fix-scale-axis", "Fix the axis of a bias's scales",
                    "A bias whose scales lie along an axis that it lacks gets them along its only one.",
                    Fidelity::Exact, "", matchFixScaleAxis);
}

} // namespace graft::rules
