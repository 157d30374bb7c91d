#include "core/layout/segment.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace graft::layout {
namespace {

struct Rect {
    Point low;
    Point high;

    bool meets(const Rect& other) const
    {
        return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y && other.low.y <= high.y;
    }

    Rect with(const Rect& other) const
    {
        return {{std::min(low.x, other.low.x), std::min(low.y, other.low.y)},
                {std::max(high.x, other.high.x), std::max(high.y, other.high.y)}};
    }
};

struct Row {
    Rect extent;
    std::vector<Rect> boxes;

    /// The place between its boxes that is nearest to `x`.
    double laneNear(double x) const
    {
        constexpr double clearance = boxGap / 3;
        std::vector<double> lanes{x};
        for (const Rect& box : boxes)
            lanes.insert(lanes.end(), {box.low.x - clearance, box.high.x + clearance});
        return std::ranges::min(lanes, {}, [&](double lane) {
            const auto covers = [&](const Rect& box) {
                return lane > box.low.x - clearance / 2 && lane < box.high.x + clearance / 2;
            };
            return std::pair(std::ranges::any_of(boxes, covers), std::abs(lane - x));
        });
    }
};

Point pointOn(const Curve& curve, std::size_t piece, double t)
{
    const double u = 1 - t;
    Point sum;
    for (std::size_t index = piece; const double weight : {u * u * u, 3 * u * u * t, 3 * u * t * t, t * t * t}) {
        sum = sum + Point{weight * curve[index].x, weight * curve[index].y};
        ++index;
    }
    return sum;
}

bool crosses(const Curve& curve, const Rect& box)
{
    for (std::size_t piece = 0; piece + 3 < curve.size(); piece += 3) {
        Rect hull{curve[piece], curve[piece]};
        for (const std::size_t offset : {1, 2, 3})
            hull = hull.with({curve[piece + offset], curve[piece + offset]});
        const int samples =
            hull.meets(box) ? 4 + static_cast<int>(hull.high.x - hull.low.x + hull.high.y - hull.low.y) : -1;
        for (int sample = 0; sample <= samples; ++sample) {
            const Point point = pointOn(curve, piece, static_cast<double>(sample) / samples);
            if (box.meets({point - Point{1, 1}, point + Point{1, 1}}))
                return true;
        }
    }
    return false;
}

} // namespace

void routeAroundBoxes(const Segment& segment, SegmentLayout& layout)
{
    std::vector<Rect> rects;
    std::map<int, Row> rows;
    for (const auto& [size, rank] : segment.boxes) {
        const Point half{size.width / 2, size.height / 2};
        const Rect rect =
            rects.emplace_back(Rect{layout.centers[rects.size()] - half, layout.centers[rects.size()] + half});
        Row& row = rows.try_emplace(rank, Row{rect}).first->second;
        row.extent = row.extent.with(rect);
        row.boxes.push_back(rect);
    }
    for (std::size_t index = 0; index < segment.links.size(); ++index) {
        const std::size_t from = segment.links[index].from;
        const std::size_t to = segment.links[index].to;
        Curve& curve = layout.curves[index];
        const auto touches = [&](const Point& end, std::size_t box) {
            return rects[box].meets({end - Point{2, 2}, end + Point{2, 2}});
        };
        bool isClear = touches(curve.front(), from) && touches(curve.back(), to);
        for (std::size_t box = 0; box < rects.size() && isClear; ++box)
            isClear = box == from || box == to || segment.boxes[box].size.width == 0 || !crosses(curve, rects[box]);
        if (isClear)
            continue;

        const auto first = rows.find(segment.boxes[from].rank);
        const auto last = rows.find(segment.boxes[to].rank);
        Curve detour{{layout.centers[from].x, rects[from].high.y}};
        flowTo(detour, {detour.back().x, first->second.extent.high.y});
        for (auto row = std::next(first); row != last; ++row) {
            const double lane = row->second.laneNear(detour.back().x);
            flowTo(detour, {lane, row->second.extent.low.y});
            flowTo(detour, {lane, row->second.extent.high.y});
        }
        flowTo(detour, {layout.centers[to].x, last->second.extent.low.y});
        flowTo(detour, {layout.centers[to].x, rects[to].low.y});
        curve = std::move(detour);
    }
}

} // namespace graft::layout
