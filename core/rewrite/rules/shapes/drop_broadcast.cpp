// ADD(x, BROADCAST_TO(y, shape of x))  =>  ADD(x, y)

#include "core/rewrite/patterns.h"

#include <fmt/format.h>

namespace graft::rules {
namespace {

/// Whether the operands are sure to broadcast to all of `target` among themselves.
bool reach(const Graph& graph, const std::vector<ValueId>& operands, const Shape& target)
{
    for (std::size_t fromEnd = 1; fromEnd <= target.size(); ++fromEnd) {
        const bool isReached = std::ranges::any_of(operands, [&](ValueId id) {
            const Shape& shape = graph.shape(id);
            const std::int64_t size = target[target.size() - fromEnd];
            return shape.size() >= fromEnd && (size == 1 || shape[shape.size() - fromEnd] == size);
        });
        if (!isReached)
            return false;
    }
    return true;
}

Outcome matchDropBroadcast(const Graph& graph, NodeId id)
{
    const auto op = graph.fusedOp(id);
    Outcome outcome = NoMatch{};
    for (std::size_t slot = 0; op && slot < op->operands.size(); ++slot) {
        const ValueId spread = op->operands[slot];
        const auto broadcast = graph.producerOp(spread, Kind::BroadcastTo);
        if (!broadcast || !sameEncoding(graph.value(broadcast->operands.front()), graph.value(spread)))
            continue;
        const std::string& name = graph.node(id).op;
        Op direct = *op;
        direct.operands[slot] = broadcast->operands.front();
        if (std::max(graph.type(graph.output(id)).rank(), broadcast->params.sizes.size()) >
            graph.dialect().broadcastRank(graph.node(id)))
            outcome = Declined{fmt::format("{} does not broadcast at this rank", name)};
        else if (!reach(graph, direct.operands, broadcast->params.sizes))
            outcome = Declined{fmt::format("without it, the result of {} would be smaller", name)};
        else
            return Match{{graph.producer(spread), id}, "BROADCAST_TO before " + name, [=](Edit& edit) {
                             edit.modify(id, direct);
                         }};
    }
    return outcome;
}

} // namespace

Rule dropBroadcast()
{
    return {.name = "drop-broadcast",
            .title = "Drop a needless broadcast",
            .family = RuleFamily::Shapes,
            .description = "A BROADCAST_TO goes where the next op broadcasts anyway.",
            .roots = {Kind::Add, Kind::Sub, Kind::Mul, Kind::Div, Kind::Minimum, Kind::Maximum, Kind::Elementwise},
            .match = matchDropBroadcast};
}

} // namespace graft::rules
