// TILE(x, [1, 3]), BROADCAST_TO(x, shape)  =>  CONCATENATION(x, x, x) along each axis that grows

#include "core/formats/tflite/rules/speller.h"

namespace graft::rules {
namespace {

Outcome matchLowerTile(const Graph& graph, NodeId id)
{
    if (!keepsEncoding(graph, id))
        return NoMatch{};
    if (!hasStaticShapes(graph, id))
        return Declined{needsStaticShapes};
    const Shape& result = graph.shape(graph.output(id));
    const Shape input = withRank(graph.shape(graph.node(id).inputs.front()), result.size());
    if (!std::ranges::equal(result, input, [](std::int64_t whole, std::int64_t part) { return whole % part == 0; }))
        return NoMatch{};
    return spelled({id}, graph.node(id).op + " → CONCATENATION", [=](Speller& s) {
        ValueId copies = s.reshape(s.input(), input);
        for (std::size_t axis = result.size(); axis-- > 0;)
            copies = s.repeat(copies, axis, result[axis] / input[axis]);
        return copies;
    });
}

} // namespace

Rule lowerTile()
{
    return lowering("lower-tile", "A tile becomes copies", "TILE and BROADCAST_TO become concatenations of copies.",
                    Fidelity::Exact, "TILE BROADCAST_TO", matchLowerTile);
}

} // namespace graft::rules
