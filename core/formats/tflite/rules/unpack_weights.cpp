// DENSIFY(sparse weights), DEQUANTIZE(weights)  =>  the plain numbers
// FULLY_CONNECTED(x, sparse weights)            =>  FULLY_CONNECTED(x, DENSIFY(sparse weights))

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchUnpackWeights(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const ValueId result = graph.output(id);
    if (unpacksWeights(graph, id)) {
        // Float16 is for `widen-weights`.
        const ValueId input = node.inputs.front();
        const bool isHalf = node.kind == Kind::Dequantize && graph.type(input).dtype == DType::Float16;
        if (graph.isPinned(result) || isHalf || !graph.value(input).isConstant())
            return NoMatch{};
        return Match{{id}, fmt::format("{} of {}", node.op, shapeText(graph.shape(result))), [=](Rewriter& edit) {
                         edit.setConstant(result, edit.evaluate(id).front().data);
                     }};
    }
    const auto isSparse = [&](ValueId input) { return graph.has(input) && tflite::isSparse(graph.value(input)); };
    if (node.kind != Kind::FullyConnected || node.inputs.size() < 2 || !isSparse(node.inputs[1]))
        return NoMatch{};
    Match match = spelled({id}, "FULLY_CONNECTED with dense weights", [](Speller& s) {
        std::vector<ValueId> inputs = s.old().inputs;
        inputs[1] = s.op("DENSIFY", {inputs[1]});
        return s.again(inputs);
    });
    match.fidelity = Fidelity::Rounding;
    return match;
}

} // namespace

Rule unpackWeights()
{
    return lowering("unpack-weights", "Unpack weights",
                    "Sparse weights, and others that the target cannot unpack, become plain ones.", Fidelity::Exact,
                    "DENSIFY DEQUANTIZE FULLY_CONNECTED", matchUnpackWeights);
}

} // namespace graft::rules
