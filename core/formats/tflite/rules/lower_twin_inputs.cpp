// MAXIMUM(x, x), MINIMUM(x, x)  =>  x
// SUB(x, x)                     =>  MUL(x, 0)

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerTwinInputs(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    // No fused activation changes a zero.
    if (!graph.fusedOp(id) || node.inputs.size() != 2 || node.inputs[0] != node.inputs[1])
        return NoMatch{};
    if (node.kind == Kind::Sub && isFloatOp(graph, id, 2))
        return spelled({id}, "SUB from itself", [](Speller& s) { return s.op("MUL", {s.input(), s.scalar(0)}); });
    if (node.kind != Kind::Sub && keepsEncoding(graph, id))
        return spelled({id}, node.op + " with itself", [](Speller& s) { return s.input(); });
    return NoMatch{};
}

} // namespace

Rule lowerTwinInputs()
{
    return lowering("lower-twin-inputs", "Read a tensor once",
                    "MAXIMUM, MINIMUM and SUB of a tensor and itself read it once.", Fidelity::Exact,
                    "MAXIMUM MINIMUM SUB", matchLowerTwinInputs);
}

} // namespace graft::rules
