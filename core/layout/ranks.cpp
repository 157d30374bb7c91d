#include "core/layout/ranks.h"

#include <algorithm>
#include <climits>
#include <numeric>

namespace graft::layout {

std::vector<int> rankBoxes(const Diagram& diagram)
{
    const std::size_t count = diagram.boxes.size();
    std::vector<std::size_t> waiting(count);
    std::vector<std::size_t> starts(count + 1);
    for (const Edge& edge : diagram.edges) {
        ++starts[edge.from];
        ++waiting[edge.to];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::size_t> targets(diagram.edges.size());
    for (const Edge& edge : diagram.edges)
        targets[--starts[edge.from]] = edge.to;

    constexpr std::size_t unplaced = SIZE_MAX;
    std::vector<std::size_t> order;
    std::vector<std::size_t> positions(count, unplaced);
    const auto place = [&](std::size_t box) {
        positions[box] = order.size();
        order.push_back(box);
    };
    for (std::size_t box = 0; box < count; ++box) {
        if (waiting[box] == 0)
            place(box);
    }
    std::vector<int> ranks(count);
    for (std::size_t next = 0, forced = 0; next < count; ++next) {
        // Only cycles are left, so the earliest box goes ahead of its inputs.
        while (next == order.size()) {
            if (positions[forced] == unplaced)
                place(forced);
            ++forced;
        }
        const std::size_t box = order[next];
        for (std::size_t edge = starts[box]; edge < starts[box + 1]; ++edge) {
            const std::size_t target = targets[edge];
            if (positions[target] != unplaced)
                continue;
            ranks[target] = std::max(ranks[target], ranks[box] + 1);
            if (--waiting[target] == 0)
                place(target);
        }
    }

    std::ranges::reverse(order);
    for (const std::size_t box : order) {
        int latest = INT_MAX;
        for (std::size_t edge = starts[box]; edge < starts[box + 1]; ++edge) {
            if (positions[targets[edge]] > positions[box])
                latest = std::min(latest, ranks[targets[edge]] - 1);
        }
        if (latest != INT_MAX)
            ranks[box] = latest;
    }
    const int last = diagram.lowest.empty() ? 0 : std::ranges::max(ranks);
    for (const std::size_t box : diagram.highest)
        ranks[box] = 0;
    for (const std::size_t box : diagram.lowest)
        ranks[box] = last;
    return ranks;
}

} // namespace graft::layout
