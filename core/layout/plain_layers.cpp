#include "core/layout/segment.h"

#include <algorithm>

namespace graft::layout {
namespace {

/// A box, or the place where a long link passes a row.
struct Item {
    Size size;
    std::vector<std::size_t> above;
    double x = 0;
};

struct PlainRow {
    std::vector<std::size_t> items;
    double top = 0;
    double height = 0;
};

void placeRow(PlainRow& row, std::vector<Item>& items, double top)
{
    double width = 0;
    for (const std::size_t index : row.items) {
        Item& item = items[index];
        for (const std::size_t parent : item.above)
            item.x += items[parent].x / static_cast<double>(item.above.size());
        width += item.size.width + boxGap;
        row.height = std::max(row.height, item.size.height);
    }
    std::ranges::stable_sort(row.items, {}, [&](std::size_t index) { return items[index].x; });
    double left = (boxGap - width) / 2;
    for (const std::size_t index : row.items) {
        items[index].x = left + items[index].size.width / 2;
        left += items[index].size.width + boxGap;
    }
    row.top = top;
}

} // namespace

SegmentLayout plainLayers(const Segment& segment)
{
    std::vector<Item> items;
    std::vector<PlainRow> rows;
    const auto addItem = [&](const Size& size, std::size_t rank) {
        rows.resize(std::max(rows.size(), rank + 1));
        rows[rank].items.push_back(items.size());
        items.push_back({size});
        return items.size() - 1;
    };
    const auto rankOf = [&](std::size_t box) { return static_cast<std::size_t>(segment.boxes[box].rank); };
    for (std::size_t box = 0; box < segment.boxes.size(); ++box)
        addItem(segment.boxes[box].size, rankOf(box));
    std::vector<std::vector<std::size_t>> routes;
    for (const Segment::Link& link : segment.links) {
        auto& route = routes.emplace_back(1, link.from);
        for (std::size_t rank = rankOf(link.from) + 1; rank <= rankOf(link.to); ++rank) {
            const std::size_t next = rank == rankOf(link.to) ? link.to : addItem({}, rank);
            items[next].above.push_back(route.back());
            route.push_back(next);
        }
    }

    double top = 0;
    for (PlainRow& row : rows) {
        placeRow(row, items, top);
        top += row.height + rankGap;
    }

    SegmentLayout layout;
    for (std::size_t box = 0; box < segment.boxes.size(); ++box)
        layout.centers.push_back({items[box].x, rows[rankOf(box)].top + rows[rankOf(box)].height / 2});
    // A link runs straight down within a row, and changes its lane only in the gaps between rows.
    for (const auto& route : routes) {
        Curve& curve = layout.curves.emplace_back();
        for (std::size_t step = 0; step < route.size(); ++step) {
            const Item& item = items[route[step]];
            const PlainRow& row = rows[rankOf(route.front()) + step];
            const double margin = (row.height - item.size.height) / 2;
            flowTo(curve, {item.x, step == 0 ? row.top + row.height - margin : row.top});
            flowTo(curve, {item.x, row.top + (step + 1 == route.size() ? margin : row.height)});
        }
    }
    return layout;
}

} // namespace graft::layout
