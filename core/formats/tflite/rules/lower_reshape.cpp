// SQUEEZE(x), EXPAND_DIMS(x, axis)  =>  RESHAPE(x, the shape of the result)

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerReshape(const Graph& graph, NodeId id)
{
    const TensorType& result = graph.type(graph.output(id));
    if (!keepsEncoding(graph, id))
        return NoMatch{};
    if (!isReshapeTarget(result) && !hasStaticShapes(graph, id))
        return Declined{tooDynamicToReshape};
    return spelled({id}, graph.node(id).op + " → RESHAPE",
                   [](Speller& s) { return s.reshape(s.input(), s.resultShape()); });
}

} // namespace

Rule lowerReshape()
{
    return lowering("lower-reshape", "A squeeze becomes a reshape", "SQUEEZE and EXPAND_DIMS become RESHAPE.",
                    Fidelity::Exact, "SQUEEZE EXPAND_DIMS", matchLowerReshape);
}

} // namespace graft::rules
