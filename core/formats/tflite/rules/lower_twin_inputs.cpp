

#include "core/formats/tflite/rules/speller.h"
#include "core/notation/typed_rule.h"

namespace graft::rules {
namespace {

Outcome matchLowerTwinInputs(const Graph& graph, NodeId id)
{
    static const auto forms = notation::parseRules(R"(
        maximum: MAXIMUM(x, x) -> x
        minimum: MINIMUM(x, x) -> x
        zero:    SUB(x, x) -> MUL(x, 0)
        relu:    SUB(x, x, fused_activation_function=RELU) -> MUL(x, 0)
        relu6:   SUB(x, x, fused_activation_function=RELU6) -> MUL(x, 0)
        relu1:   SUB(x, x, fused_activation_function=RELU_N1_TO_1) -> MUL(x, 0))");
    const bool isExact = graph.node(id).kind == Kind::Sub ? isFloatOp(graph, id, 2) : keepsEncoding(graph, id);
    return isExact ? notation::firstMatch(forms, graph, id) : NoMatch{};
}

} // namespace

Rule lowerTwinInputs()
{
    return lowering("lower-twin-inputs", "Read a tensor once",
                    "MAXIMUM, MINIMUM and SUB of a tensor and itself read it once.", Fidelity::Exact,
                    "MAXIMUM MINIMUM SUB", matchLowerTwinInputs);
}

} // namespace graft::rules
