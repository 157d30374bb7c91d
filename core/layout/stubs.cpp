#include "core/layout/buckets.h"
#include "core/layout/ranked.h"
#include "core/layout/ranks.h"

#include <algorithm>
#include <map>

namespace graft::layout {
namespace {

constexpr int longestEdge = 48;
constexpr int longestEdgeFromHub = 8;
/// A tensor with this many readers is a hub, such as an attention mask.
constexpr int hubReaders = 5;
constexpr int crowdedNeighbours = 24;
constexpr std::size_t smallDiagram = 200;
/// A skip connection feeds one sum, or two; a tensor that feeds more is a bias or a mask.
constexpr int mostSkipsFromOneBox = 2;

/// For each edge, the first one that repeats it, as when an op reads a tensor twice.
std::vector<std::size_t> firstOfEach(const Diagram& diagram)
{
    const std::vector<Edge>& edges = diagram.edges;
    const Buckets incoming(diagram.boxes.size(), edges.size(), [&](std::size_t index) { return edges[index].to; });
    const auto key = [&](std::size_t index) { return std::pair(edges[index].net, edges[index].from); };
    std::vector<std::size_t> first(edges.size());
    std::vector<std::size_t> sorted;
    for (std::size_t box = 0; box < diagram.boxes.size(); ++box) {
        sorted.assign(incoming[box].begin(), incoming[box].end());
        std::ranges::sort(sorted, {}, [&](std::size_t index) { return std::pair(key(index), index); });
        for (std::size_t at = 0; at < sorted.size(); ++at)
            first[sorted[at]] = at > 0 && key(sorted[at]) == key(sorted[at - 1]) ? first[sorted[at - 1]] : sorted[at];
    }
    return first;
}

class StubPolicy {
public:
    StubPolicy(const Diagram& diagram, const std::vector<std::size_t>& first, LongEdges longEdges)
        : m_degrees(diagram.boxes.size())
    {
        int busiest = 0;
        for (std::size_t index = 0; index < diagram.edges.size(); ++index) {
            if (first[index] != index)
                continue;
            const Edge& edge = diagram.edges[index];
            busiest = std::max({busiest, ++m_degrees[edge.from].out, ++m_degrees[edge.to].in});
            m_degrees[edge.from].sums += edge.joinsSum ? 1 : 0;
        }
        const bool isSmall = diagram.boxes.size() <= smallDiagram && busiest < crowdedNeighbours;
        m_drawsAll = longEdges == LongEdges::Drawn || (longEdges == LongEdges::Automatic && isSmall);
    }

    bool isStub(const Edge& edge, int span) const
    {
        const Degree& source = m_degrees[edge.from];
        if (span <= 0)
            return true;
        if (m_drawsAll || (edge.joinsSum && source.sums <= mostSkipsFromOneBox))
            return false;
        return span > (source.out >= hubReaders ? longestEdgeFromHub : longestEdge) ||
               source.out >= crowdedNeighbours || m_degrees[edge.to].in >= crowdedNeighbours;
    }

private:
    struct Degree {
        int in = 0;
        int out = 0;
        int sums = 0;
    };

    std::vector<Degree> m_degrees;
    bool m_drawsAll = false;
};

} // namespace

StubbedDiagram withStubs(const Diagram& diagram, LongEdges longEdges)
{
    StubbedDiagram result{{diagram.boxes, rankBoxes(diagram)}};
    RankedDiagram& ranked = result.ranked;
    // Leaves a row above the first for stubs.
    for (int& rank : ranked.ranks)
        ++rank;

    const auto first = firstOfEach(diagram);
    const StubPolicy policy(diagram, first, longEdges);
    std::map<std::pair<std::size_t, bool>, std::vector<std::size_t>> stubbed;
    std::size_t nextNet = 0;
    ranked.links.reserve(diagram.edges.size());
    result.edgeLinks.assign(diagram.edges.size(), StubbedDiagram::notDrawn);
    for (std::size_t index = 0; index < diagram.edges.size(); ++index) {
        const Edge& edge = diagram.edges[index];
        nextNet = std::max(nextNet, edge.net + 1);
        if (first[index] != index) {
            result.edgeLinks[index] = result.edgeLinks[first[index]];
        } else if (policy.isStub(edge, ranked.ranks[edge.to] - ranked.ranks[edge.from])) {
            stubbed[{edge.from, true}].push_back(index);
            stubbed[{edge.to, false}].push_back(index);
        } else {
            result.edgeLinks[index] = ranked.links.size();
            ranked.links.push_back({edge.from, edge.to, edge.net});
        }
    }

    for (auto& [end, edges] : stubbed) {
        const auto [box, isOutgoing] = end;
        const std::size_t tag = ranked.boxes.size();
        ranked.boxes.push_back(diagram.isTransposed ? Size{Stub::size.height, Stub::size.width} : Stub::size);
        ranked.ranks.push_back(ranked.ranks[box] + (isOutgoing ? 1 : -1));
        ranked.links.push_back({isOutgoing ? box : tag, isOutgoing ? tag : box, nextNet++});
        result.stubs.push_back({box, isOutgoing, std::move(edges)});
    }
    return result;
}

} // namespace graft::layout
