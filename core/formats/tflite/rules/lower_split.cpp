// SPLIT(x), SPLIT_V(x), UNPACK(x)  =>  a SLICE of x, as three axes, for each result

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerSplit(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const std::size_t slot = node.op == "SPLIT" ? 1 : 0;
    if (!keepsEncoding(graph, id, slot))
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    const Shape& input = graph.shape(node.inputs[slot]);
    const auto axis = node.op == "UNPACK"
                          ? axisOf(node.attributes.integer("axis"), input.size())
                          : axisIn(graph, slot == 1 ? node.inputs.front() : node.inputs.back(), input.size());
    if (!axis)
        return NoMatch{};
    return Match{{id}, node.op + " → slices", [id, slot, view = aroundAxis(input, *axis)](Rewriter& edit) {
                     Speller s(edit, id);
                     const ValueId source = s.reshape(s.input(slot), view);
                     std::int64_t begin = 0;
                     for (std::size_t part = 0; part < s.old().outputs.size(); ++part) {
                         const std::int64_t count = staticCount(s.resultShape(part)) / view[0] / view[2];
                         if (edit.graph().isUsed(s.old().outputs[part]))
                             s.finish(s.slice(source, 1, begin, count), part);
                         begin += count;
                     }
                 }};
}

} // namespace

Rule lowerSplit()
{
    return lowering("lower-split", "A split becomes slices", "SPLIT, SPLIT_V and UNPACK become slices.",
                    Fidelity::Exact, "SPLIT SPLIT_V UNPACK", matchLowerSplit);
}

} // namespace graft::rules
