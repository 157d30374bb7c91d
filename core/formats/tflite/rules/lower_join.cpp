// CONCATENATION(over ten inputs)  =>  CONCATENATION(CONCATENATION(ten of them), …)
// PACK(a, b), and either at a high rank  =>  RESHAPE(CONCATENATION(a, b as three axes each))

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerJoin(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const Shape& result = graph.shape(graph.output(id));
    const auto axis = axisOf(node.attributes.integer("axis"), result.size());
    const bool isAsItIs = node.kind == Kind::Concat && result.size() <= 4;
    if (!axis || (isAsItIs && node.inputs.size() > 1 && node.inputs.size() <= Speller::mostJoined) || !graph.op(id))
        return NoMatch{};
    for (const ValueId input : node.inputs) {
        if (!sameEncoding(graph.value(input), graph.value(graph.output(id))))
            return Declined{"its inputs have other scales than its result"};
    }
    if (!isAsItIs && !hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    return spelled({id}, fmt::format("{} of {} at rank {}", node.op, node.inputs.size(), result.size()),
                   [=](Speller& s) {
                       std::vector<ValueId> parts = s.old().inputs;
                       if (isAsItIs)
                           return s.concat(parts, *axis);
                       Shape view = aroundAxis(result, *axis);
                       for (ValueId& part : parts) {
                           view[1] = staticCount(s.shape(part)) / view[0] / view[2];
                           part = s.reshape(part, view);
                       }
                       return s.concat(parts, 1);
                   });
}

} // namespace

Rule lowerJoin()
{
    return lowering("lower-join", "Shorten a concatenation",
                    "PACK, and a CONCATENATION that is too long or of too high a rank, become short concatenations.",
                    Fidelity::Exact, "CONCATENATION PACK", matchLowerJoin);
}

} // namespace graft::rules
