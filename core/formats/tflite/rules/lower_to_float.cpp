// EXP(int8 x)  =>  QUANTIZE(EXP(DEQUANTIZE(x))), which may differ from the integer kernel by a step

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerToFloat(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const auto isScaled = [&](ValueId each) {
        return graph.type(each).dtype == DType::Int8 && graph.value(each).quantization.scales.size() == 1;
    };
    if (node.inputs.size() != 1 || !isScaled(node.inputs.front()) || !isScaled(graph.output(id)) ||
        graph.type(graph.output(id)).rank() > 4)
        return NoMatch{};
    return spelled({id}, node.op + " in float", [](Speller& s) {
        return s.last("QUANTIZE", {s.again({s.op("DEQUANTIZE", {s.input()}, {}, DType::Float32)}, {}, DType::Float32)});
    });
}

} // namespace

Rule lowerToFloat()
{
    return lowering("lower-to-float", "Compute a function in float",
                    "An int8 function that the target has only in float, or can spell only there, computes in float.",
                    Fidelity::Lossy, "EXP LOG SQRT GELU L2_NORMALIZATION LOG_SOFTMAX", matchLowerToFloat);
}

} // namespace graft::rules
