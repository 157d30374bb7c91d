// DEQUANTIZE(float16 weights)  =>  the same numbers as float32

#include "core/rewrite/patterns.h"

namespace graft::rules {
namespace {

Outcome matchWidenWeights(const Graph& graph, NodeId id)
{
    if (!unpacksWeights(graph, id))
        return NoMatch{};
    const ValueId result = graph.output(id);
    const Value& stored = graph.value(storedWeights(graph, result));
    if (stored.type.dtype != DType::Float16 || graph.type(result).dtype != DType::Float32 || graph.isPinned(result))
        return NoMatch{};
    const auto weights = constantOf(graph, result);
    if (!weights)
        return Declined{"the weights are sparse"};
    if (weights->shape() != graph.shape(result))
        return NoMatch{};
    return Match{{id}, shapeText(weights->shape()) + " to float32", [=](Edit& edit) {
                     edit.setConstant(result, Buffer::of(weights->reals()));
                 }};
}

} // namespace

Rule widenWeights()
{
    return {.name = "widen-weights",
            .title = "Widen float16 weights",
            .family = RuleFamily::Quantization,
            .description = "Float16 weights become float32, and their DEQUANTIZE goes. It doubles their size.",
            .isDefault = false,
            .servesTargets = true,
            .roots = {Kind::Dequantize},
            .match = matchWidenWeights};
}

} // namespace graft::rules
