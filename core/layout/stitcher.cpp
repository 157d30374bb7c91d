#include "core/layout/stitcher.h"

#include "core/graph/disjoint_sets.h"
#include "core/graph/lists.h"
#include "core/layout/buckets.h"

#include <cmath>
#include <limits>
#include <map>

namespace graft::layout {
namespace {

constexpr std::size_t none = SIZE_MAX;
/// Keeps the spine of a block straight, or the drawing drifts sideways.
constexpr int spineWeight = 20;
constexpr double mostPull = 6 * boxGap;
constexpr double partGap = 2 * boxGap;
constexpr double narrowestShelf = 3000;

struct Extent {
    static constexpr double far = std::numeric_limits<double>::infinity();
    Point low{far, far};
    Point high{-far, -far};

    bool empty() const { return low.x > high.x; }
    void include(const Point& point)
    {
        low = {std::min(low.x, point.x), std::min(low.y, point.y)};
        high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
};

Extent extentOf(const Segment& segment, const SegmentLayout& layout)
{
    Extent extent;
    for (std::size_t box = 0; box < segment.boxes.size(); ++box) {
        const Point half{segment.boxes[box].size.width / 2, segment.boxes[box].size.height / 2};
        extent.include(layout.centers[box] - half);
        extent.include(layout.centers[box] + half);
    }
    for (const Curve& curve : layout.curves) {
        for (const Point& point : curve)
            extent.include(point);
    }
    return extent;
}

/// A tensor on its way down through a cut.
struct Port {
    /// Its path from its source so far.
    Curve path;
    /// The links that have not yet reached their boxes.
    std::vector<std::size_t> links;
};

/// A segment, with what its boxes and links stand for.
struct Part {
    Segment segment;
    /// For each box, the diagram's box, or `none` for a port.
    std::vector<std::size_t> boxes;
    /// For each link, the diagram's link, or its place in `exits` if it ends at a port.
    std::vector<std::size_t> links;
    /// For each exit port, the diagram's links that leave through it.
    std::vector<std::vector<std::size_t>> exits;

    std::uint32_t addBox(const Size& size, int rank, std::size_t source)
    {
        segment.boxes.push_back({size, rank});
        boxes.push_back(source);
        return static_cast<std::uint32_t>(boxes.size() - 1);
    }

    /// Ranks that only other parts fill would be empty height in this one.
    void closeEmptyRanks()
    {
        std::vector<int> used(segment.boxes.size());
        std::ranges::transform(segment.boxes, used.begin(), &Segment::Box::rank);
        sortUnique(used);
        for (Segment::Box& box : segment.boxes)
            box.rank = static_cast<int>(std::ranges::lower_bound(used, box.rank) - used.begin());
    }

    void addLink(std::uint32_t from, std::uint32_t to, std::size_t source)
    {
        segment.links.push_back({from, to});
        links.push_back(source);
    }
};

class Stitcher {
public:
    Stitcher(const RankedDiagram& diagram, Solver& solver, const std::stop_token& stop)
        : m_diagram(diagram),
          m_solver(solver),
          m_stop(stop),
          m_rows(diagram.ranks.empty() ? 0 : static_cast<std::size_t>(std::ranges::max(diagram.ranks)) + 1,
                 diagram.boxes.size(), [&](std::size_t box) { return diagram.ranks[box]; }),
          m_linksFrom(diagram.boxes.size(), diagram.links.size(),
                      [&](std::size_t link) { return diagram.links[link].from; }),
          m_local(diagram.boxes.size())
    {
        m_result.centers.resize(diagram.boxes.size());
        m_result.curves.resize(diagram.links.size());
    }

    void add(const Piece& piece, bool sharesLastBox)
    {
        throwIfCancelled(m_stop);
        Part whole = gather(piece, sharesLastBox);
        std::vector<Part> islands;
        if (whole.boxes.size() > largePiece)
            islands = splitOffIslands(whole, piece.sharesFirstBox, sharesLastBox);
        const double top = m_bottom + rankGap;
        const Extent placed = whole.boxes.empty() ? Extent{} : placeConnected(whole, piece.sharesFirstBox);
        m_bottom = std::max(m_bottom, placed.high.y);
        placeIslands(islands, placed, placed.empty() ? top : std::max(top, placed.low.y));
        if (sharesLastBox && m_bottom > placed.high.y)
            lowerSharedBox(whole, m_bottom - placed.high.y);
    }

    SegmentLayout finish() && { return std::move(m_result); }

private:
    /// Carries links on from a box or an entry port: to their targets, or else to one exit port a tensor.
    void route(Part& part, std::uint32_t from, std::span<const std::size_t> links, const Piece& piece, int exitRank)
    {
        std::map<std::size_t, std::vector<std::size_t>> leaving;
        for (const std::size_t index : links) {
            const RankedDiagram::Link& link = m_diagram.links[index];
            if (m_diagram.ranks[link.to] <= piece.lastRank)
                part.addLink(from, m_local[link.to], index);
            else
                leaving[link.net].push_back(index);
        }
        for (auto& [net, carried] : leaving) {
            part.addLink(from, part.addBox({}, exitRank, none), part.exits.size());
            part.exits.push_back(std::move(carried));
        }
    }

    Part gather(const Piece& piece, bool sharesLastBox)
    {
        Part part;
        part.segment.entryCount = static_cast<std::uint32_t>(m_ports.size());
        for (std::size_t port = 0; port < m_ports.size(); ++port)
            part.addBox({}, 0, none);
        const int shift = (m_ports.empty() ? 0 : 1) - piece.firstRank;
        for (int rank = piece.firstRank; rank <= piece.lastRank; ++rank) {
            for (const std::size_t box : m_rows[static_cast<std::size_t>(rank)])
                m_local[box] = part.addBox(m_diagram.boxes[box], rank + shift, box);
        }
        const auto last = static_cast<std::uint32_t>(part.boxes.size() - 1);
        for (std::uint32_t box = 0; box + (sharesLastBox ? 1 : 0) <= last; ++box) {
            const auto links =
                box < m_ports.size() ? std::span<const std::size_t>(m_ports[box].links) : m_linksFrom[part.boxes[box]];
            route(part, box, links, piece, piece.lastRank + shift + 1);
        }
        for (Segment::Link& link : part.segment.links) {
            if (piece.sharesFirstBox && sharesLastBox && link.from == 0 && link.to == last)
                link.weight = spineWeight;
        }
        return part;
    }

    /// Takes out the connected parts that touch neither neighbouring piece. Alike ones then share one layout.
    static std::vector<Part> splitOffIslands(Part& whole, bool sharesFirstBox, bool sharesLastBox)
    {
        const std::size_t count = whole.boxes.size();
        DisjointSets sets(count + 1);
        for (const Segment::Link& link : whole.segment.links)
            sets.join(link.from + 1, link.to + 1);
        for (std::size_t box = 0; box < count; ++box) {
            if (whole.boxes[box] == none || (sharesFirstBox && box == 0) || (sharesLastBox && box + 1 == count))
                sets.join(0, box + 1);
        }
        std::vector<Part> parts(1);
        std::vector<std::size_t> partOfSet(count + 1);
        std::vector<std::uint32_t> renumbered(count);
        for (std::size_t box = 0; box < count; ++box) {
            const Segment::Box& source = whole.segment.boxes[box];
            if (sets.find(box + 1) == box + 1) {
                partOfSet[box + 1] = parts.size();
                parts.emplace_back();
            }
            const std::size_t part = partOfSet[sets.find(box + 1)];
            renumbered[box] = parts[part].addBox(source.size, source.rank, whole.boxes[box]);
        }
        for (std::size_t index = 0; index < whole.links.size(); ++index) {
            const Segment::Link& link = whole.segment.links[index];
            Part& part = parts[partOfSet[sets.find(link.from + 1)]];
            part.addLink(renumbered[link.from], renumbered[link.to], whole.links[index]);
            part.segment.links.back().weight = link.weight;
        }
        std::ranges::for_each(parts, &Part::closeEmptyRanks);
        parts.front().segment.entryCount = whole.segment.entryCount;
        parts.front().exits = std::move(whole.exits);
        whole = std::move(parts.front());
        parts.erase(parts.begin());
        return parts;
    }

    /// Where a part goes so that its entry ports lie under the exit ports of the one above.
    Point offsetBelowPorts(const SegmentLayout& layout, const Extent& extent)
    {
        double shift = 0;
        for (std::size_t port = 0; port < m_ports.size(); ++port)
            shift += (m_ports[port].path.back().x - layout.centers[port].x) / static_cast<double>(m_ports.size());
        // Repeated pieces would each add the same shift, and lead the drawing off to one side.
        if (m_ports.size() > 1)
            shift -= std::clamp((extent.low.x + extent.high.x) / 2 + shift, -mostPull, mostPull);
        double sway = 0;
        for (std::size_t port = 0; port < m_ports.size(); ++port)
            sway = std::max(sway, std::abs(m_ports[port].path.back().x - layout.centers[port].x - shift));
        const double top = m_bottom + std::min(1.5 * sway, 3 * rankGap);
        for (std::size_t port = 0; port < m_ports.size(); ++port) {
            Curve& path = m_ports[port].path;
            flowTo(path, {path.back().x, std::max(m_bottom, path.back().y)});
            flowTo(path, {layout.centers[port].x + shift, top});
        }
        return {shift, top - extent.low.y};
    }

    Extent placeConnected(const Part& part, bool sharesFirstBox)
    {
        const SegmentLayout& layout = m_solver.solve(part.segment, m_stop);
        const Extent extent = extentOf(part.segment, layout);
        Point offset{m_spine - layout.centers.front().x, m_bottom + rankGap - extent.low.y};
        if (sharesFirstBox)
            offset = m_result.centers[part.boxes.front()] - layout.centers.front();
        else if (!m_ports.empty())
            offset = offsetBelowPorts(layout, extent);
        place(part, layout, offset, std::exchange(m_ports, {}));
        std::ranges::stable_sort(m_ports, {}, [](const Port& port) { return port.path.back().x; });
        m_spine = layout.centers.back().x + offset.x;
        return {extent.low + offset, extent.high + offset};
    }

    /// Puts the islands in rows beside what is connected, or else in the middle.
    void placeIslands(const std::vector<Part>& islands, const Extent& connected, double top)
    {
        double total = 0;
        double area = 0;
        std::vector<std::pair<const SegmentLayout*, Extent>> solved;
        for (const Part& island : islands) {
            const SegmentLayout& layout = m_solver.solve(island.segment, m_stop);
            const Extent& extent = solved.emplace_back(&layout, extentOf(island.segment, layout)).second;
            total += extent.high.x - extent.low.x + partGap;
            area += (extent.high.x - extent.low.x + partGap) * (extent.high.y - extent.low.y);
        }
        // About the proportions of a screen.
        const double widestShelf = std::max(narrowestShelf, std::sqrt(2 * area));
        const double left = connected.empty() ? m_spine - std::min(total, widestShelf) / 2 : connected.high.x + partGap;
        Point corner{left, top};
        double bottom = corner.y;
        for (std::size_t index = 0; index < islands.size(); ++index) {
            const auto& [layout, extent] = solved[index];
            const Point size = extent.high - extent.low;
            if (corner.x > left && corner.x + size.x > left + widestShelf)
                corner = {left, bottom + 2 * rankGap};
            place(islands[index], *layout, corner - extent.low, {});
            corner.x += size.x + partGap;
            bottom = std::max(bottom, corner.y + size.y);
            m_bottom = std::max(m_bottom, bottom);
        }
    }

    /// The next piece hangs from the last box of this one, which must therefore be as low as the islands reach.
    void lowerSharedBox(const Part& part, double distance)
    {
        const std::size_t box = part.boxes.back();
        Point& center = m_result.centers[box];
        const double top = center.y - m_diagram.boxes[box].height / 2;
        const double drop = std::max(distance, m_diagram.boxes[box].height + rankGap);
        for (std::size_t index = 0; index < part.links.size(); ++index) {
            if (part.segment.links[index].to + 1 == part.boxes.size())
                flowTo(m_result.curves[part.links[index]], {center.x, top + drop});
        }
        center.y += drop;
        m_bottom = std::max(m_bottom, center.y + m_diagram.boxes[box].height / 2);
    }

    void place(const Part& part, const SegmentLayout& layout, const Point& offset, const std::vector<Port>& entries)
    {
        for (std::size_t box = 0; box < part.boxes.size(); ++box) {
            if (part.boxes[box] != none)
                m_result.centers[part.boxes[box]] = layout.centers[box] + offset;
        }
        for (std::size_t index = 0; index < part.links.size(); ++index) {
            const Segment::Link& link = part.segment.links[index];
            Curve path = link.from < entries.size() ? entries[link.from].path : Curve{};
            const Curve& stretch = layout.curves[index];
            path.reserve(path.size() + stretch.size());
            flowTo(path, stretch.front() + offset);
            for (std::size_t point = 1; point < stretch.size(); ++point)
                path.push_back(stretch[point] + offset);
            if (part.boxes[link.to] == none)
                m_ports.push_back({std::move(path), part.exits[part.links[index]]});
            else
                m_result.curves[part.links[index]] = std::move(path);
        }
    }

    const RankedDiagram& m_diagram;
    Solver& m_solver;
    const std::stop_token& m_stop;
    Buckets m_rows;
    Buckets m_linksFrom;
    /// Each box's number in the segment that is being gathered.
    std::vector<std::uint32_t> m_local;
    /// The tensors that leave the last piece, from left to right.
    std::vector<Port> m_ports;
    double m_bottom = 0;
    double m_spine = 0;
    SegmentLayout m_result;
};

} // namespace

SegmentLayout stitch(const RankedDiagram& diagram, const std::vector<Piece>& pieces, Solver& solver,
                     const std::stop_token& stop)
{
    Stitcher stitcher(diagram, solver, stop);
    for (std::size_t index = 0; index < pieces.size(); ++index)
        stitcher.add(pieces[index], index + 1 < pieces.size() && pieces[index + 1].sharesFirstBox);
    return std::move(stitcher).finish();
}

} // namespace graft::layout
