#include "core/layout/frames.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>

namespace graft::layout {
namespace {

constexpr double framePadding = 14;
constexpr double roomForTags = 7;
/// An edge leaves its course this far outside a frame, to meet its port.
constexpr double approach = rankGap / 2 - 1;

Point midway(const Point& from, const Point& to, double t)
{
    return {from.x + (to.x - from.x) * t, from.y + (to.y - from.y) * t};
}

/// The part of a curve before it gets to a height, going down if `sign` is 1 and up if it is -1.
Curve untilHeight(const Curve& curve, double y, double sign)
{
    std::size_t at = 0;
    while (at + 3 < curve.size() && sign * curve[at + 3].y <= sign * y)
        at += 3;
    Curve head(curve.begin(), curve.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    if (at + 3 >= curve.size() || sign * curve[at].y >= sign * y)
        return head;
    double t = 0;
    for (int halving = 1; halving <= 10; ++halving) {
        const double further = t + 1.0 / (1 << halving);
        t = sign * pointOnPiece(curve, at, further).y <= sign * y ? further : t;
    }
    const Point first = midway(curve[at], curve[at + 1], t);
    head.insert(head.end(),
                {first, midway(first, midway(curve[at + 1], curve[at + 2], t), t), pointOnPiece(curve, at, t)});
    return head;
}

Curve fromHeight(Curve curve, double y)
{
    std::ranges::reverse(curve);
    curve = untilHeight(curve, y, -1);
    std::ranges::reverse(curve);
    return curve;
}

void continueWith(Curve& curve, const Curve& more)
{
    flowTo(curve, more.front());
    curve.insert(curve.end(), more.begin() + 1, more.end());
}

struct Bounds {
    Point low{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
    Point high{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::lowest()};

    void include(const Point& point)
    {
        low = {std::min(low.x, point.x), std::min(low.y, point.y)};
        high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
};

class FrameLayout {
public:
    explicit FrameLayout(const Diagram& diagram)
        : m_diagram(diagram), m_locals(diagram.boxes.size()), m_depths(diagram.boxes.size())
    {
        m_drawing.sizes = diagram.boxes;
        m_drawing.centers.resize(diagram.boxes.size());
        for (std::size_t box = 0; box < diagram.boxes.size(); ++box) {
            std::vector<std::size_t>& members = m_levels[diagram.parents[box]].members;
            m_locals[box] = members.size();
            members.push_back(box);
            for (std::size_t outer = diagram.parents[box]; outer != noFrame; outer = diagram.parents[outer])
                ++m_depths[box];
        }
        for (Level& level : m_levels | std::views::values)
            level.diagram.boxes.resize(level.members.size());
        for (const Edge& edge : diagram.edges)
            m_routes.push_back(routeOf(edge));
    }

    Drawing draw(const std::function<Drawing(const Diagram&)>& drawLevel) &&
    {
        measure(noFrame, drawLevel);
        place(noFrame, {});
        for (const std::vector<Leg>& route : m_routes)
            m_drawing.curves.push_back(curveOf(route));
        return std::move(m_drawing);
    }

private:
    struct Level {
        std::vector<std::size_t> members;
        Diagram diagram;
        /// By net, and by whether it leaves.
        std::map<std::pair<std::size_t, bool>, std::size_t> ports;
        Drawing drawing;
        /// From the level's coordinates to those of its frame's centre, and in the end to those of the whole.
        Point offset;
    };

    /// The part of an edge in one level.
    struct Leg {
        std::size_t frame;
        std::size_t edge;
    };

    std::size_t portOf(std::size_t frame, std::size_t net, bool isExit)
    {
        Level& level = m_levels.at(frame);
        const auto [port, isNew] = level.ports.try_emplace({net, isExit}, level.diagram.boxes.size());
        if (isNew) {
            level.diagram.boxes.push_back({1, 1});
            (isExit ? level.diagram.lowest : level.diagram.highest).push_back(port->second);
        }
        return port->second;
    }

    Leg addLeg(std::size_t frame, const Edge& edge)
    {
        std::vector<Edge>& edges = m_levels.at(frame).diagram.edges;
        edges.push_back(edge);
        return {frame, edges.size() - 1};
    }

    std::vector<Leg> routeOf(Edge edge)
    {
        const std::vector<std::size_t>& parents = m_diagram.parents;
        std::vector<Leg> route;
        std::vector<Leg> inward;
        while (parents[edge.from] != parents[edge.to]) {
            if (m_depths[edge.from] >= m_depths[edge.to]) {
                const std::size_t frame = parents[edge.from];
                route.push_back(addLeg(frame, {m_locals[edge.from], portOf(frame, edge.net, true), edge.net}));
                edge.from = frame;
            } else {
                const std::size_t frame = parents[edge.to];
                inward.push_back(addLeg(frame, {portOf(frame, edge.net, false), m_locals[edge.to], edge.net}));
                edge.to = frame;
            }
        }
        route.push_back(addLeg(parents[edge.from], {m_locals[edge.from], m_locals[edge.to], edge.net, edge.joinsSum}));
        route.insert(route.end(), inward.rbegin(), inward.rend());
        return route;
    }

    void measure(std::size_t frame, const std::function<Drawing(const Diagram&)>& drawLevel)
    {
        Level& level = m_levels[frame];
        for (const std::size_t box : level.members) {
            if (m_levels.contains(box))
                measure(box, drawLevel);
            level.diagram.boxes[m_locals[box]] = m_drawing.sizes[box];
        }
        level.drawing = drawLevel(level.diagram);
        if (frame == noFrame)
            return;
        const Bounds bounds = boundsOf(level, m_diagram.boxes[frame]);
        m_drawing.sizes[frame] = {bounds.high.x - bounds.low.x, bounds.high.y - bounds.low.y};
        level.offset = Point{} - midway(bounds.low, bounds.high, 0.5);
    }

    Bounds boundsOf(const Level& level, const Size& title) const
    {
        Bounds bounds;
        for (std::size_t box = 0; box < level.members.size(); ++box) {
            const Size& size = level.diagram.boxes[box];
            const Point reach{size.width / 2 + framePadding, size.height / 2 + framePadding};
            bounds.include(level.drawing.centers[box] - reach);
            bounds.include(level.drawing.centers[box] + reach);
        }
        bounds.low =
            bounds.low - (m_diagram.isTransposed ? Point{title.width, 0} : Point{0, title.height + roomForTags});
        for (const Curve& curve : level.drawing.curves) {
            for (const Point& point : curve) {
                bounds.include(point - Point{framePadding, 0});
                bounds.include(point + Point{framePadding, 0});
            }
        }
        const Point size = bounds.high - bounds.low;
        const Point lack{std::max(title.width - size.x, 0.0) / 2, std::max(title.height - size.y, 0.0) / 2};
        return {bounds.low - lack, bounds.high + lack};
    }

    void place(std::size_t frame, const Point& center)
    {
        Level& level = m_levels.at(frame);
        level.offset = level.offset + center;
        for (const std::size_t box : level.members) {
            m_drawing.centers[box] = level.drawing.centers[m_locals[box]] + level.offset;
            if (m_levels.contains(box))
                place(box, m_drawing.centers[box]);
        }
    }

    double borderOf(std::size_t frame, double side) const
    {
        return m_drawing.centers[frame].y + side * m_drawing.sizes[frame].height / 2;
    }

    Curve curveOf(const std::vector<Leg>& route) const
    {
        const auto isInside = [&](std::size_t leg, std::size_t other) {
            return other < route.size() && route[other].frame != noFrame &&
                   m_diagram.parents[route[other].frame] == route[leg].frame;
        };
        Curve whole;
        for (std::size_t leg = 0; leg < route.size(); ++leg) {
            const Level& level = m_levels.at(route[leg].frame);
            Curve curve = level.drawing.curves[route[leg].edge];
            if (curve.empty())
                return {};
            for (Point& point : curve)
                point = point + level.offset;
            const bool leaves = isInside(leg, leg - 1);
            const bool enters = isInside(leg, leg + 1);
            if (leaves) {
                flowTo(whole, {whole.back().x, borderOf(route[leg - 1].frame, 1)});
                curve = fromHeight(curve, whole.back().y + approach);
            } else if (leg > 0) {
                flowTo(whole, {curve.front().x, borderOf(route[leg].frame, -1)});
            }
            if (enters)
                curve = untilHeight(curve, borderOf(route[leg + 1].frame, -1) - approach, 1);
            // Between two frames that are next to each other, one bend does.
            if (!leaves || !enters || curve.back().y - curve.front().y > approach)
                continueWith(whole, curve);
        }
        return whole;
    }

    const Diagram& m_diagram;
    /// By box: its index in its level, and how many frames it is in.
    std::vector<std::size_t> m_locals;
    std::vector<int> m_depths;
    std::map<std::size_t, Level> m_levels;
    std::vector<std::vector<Leg>> m_routes;
    Drawing m_drawing;
};

} // namespace

Drawing drawFrames(const Diagram& diagram, const std::function<Drawing(const Diagram&)>& drawLevel)
{
    return FrameLayout(diagram).draw(drawLevel);
}

} // namespace graft::layout
