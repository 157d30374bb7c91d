// RELU_N1_TO_1(x)  =>  MINIMUM(MAXIMUM(x, -1), 1), and likewise RELU_0_TO_1

#include "core/rewrite/clamp.h"
#include "core/rewrite/rule.h"

#include <cmath>

namespace graft::rules {
namespace {

/// A scalar that is stored as the tensor is.
Value boundLike(const Value& tensor, double bound, std::string name)
{
    Value constant{.name = std::move(name),
                   .type = {tensor.type.dtype},
                   .quantization = {tensor.quantization.scales, tensor.quantization.zeroPoints}};
    const double stored = storedBounds({bound, bound}, tensor).low;
    constant.data = isFloat(tensor.type.dtype)
                        ? Buffer::of(std::vector{static_cast<float>(stored)})
                        : Buffer::of(std::vector{static_cast<std::uint8_t>(std::lround(stored))});
    return constant;
}

void spellOut(Edit& edit, const Clamp& clamp, ValueId result)
{
    const Value input = edit.graph().value(clamp.input);
    const std::string name = labelOf(edit.graph(), result);
    const ValueId low = edit.addNamed(boundLike(input, clamp.bounds.low, name + "/low"));
    const ValueId high = edit.addNamed(boundLike(input, clamp.bounds.high, name + "/high"));
    const ValueId raised = edit.addLike(result, "raised");
    edit.redefine(raised, {Kind::Maximum, {clamp.input, low}});
    edit.redefine(result, {Kind::Minimum, {raised, high}});
}

Outcome matchRelu(const Graph& graph, NodeId id)
{
    const auto clamp = clampOf(graph, id);
    const DType dtype = clamp ? graph.type(clamp->input).dtype : DType::Unknown;
    if (dtype != DType::Float32 && (bitWidth(dtype) != 8 || graph.value(clamp->input).quantization.empty()))
        return NoMatch{};
    if (!clamp->obstacle.empty())
        return Declined{clamp->obstacle};
    return Match{{id},
                 graph.node(id).op + " → MAXIMUM, MINIMUM",
                 [=, result = graph.output(id)](Edit& edit) { spellOut(edit, *clamp, result); },
                 {},
                 {Kind::Maximum, Kind::Minimum}};
}

} // namespace

Rule reluToClamp()
{
    return {.name = "relu-to-clamp",
            .title = "A ReLU becomes min and max",
            .family = RuleFamily::Activations,
            .description = "RELU_N1_TO_1 and RELU_0_TO_1 become MAXIMUM and MINIMUM, for targets that lack them.",
            .isDefault = false,
            .servesTargets = true,
            .roots = {Kind::ReluN1To1, Kind::Relu0To1},
            .match = matchRelu};
}

} // namespace graft::rules
