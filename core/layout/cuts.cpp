#include "core/layout/ranked.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace graft::layout {
namespace {

constexpr int tooManyPorts = 24;
/// A cut through edges costs height, so it must leave at least this many boxes on each side.
constexpr int smallestPiece = 16;

/// What each rank holds, and what crosses the gap below it.
class Profile {
public:
    explicit Profile(const RankedDiagram& diagram)
        : m_boxesBefore(static_cast<std::size_t>(std::ranges::max(diagram.ranks)) + 2),
          m_passing(m_boxesBefore.size()),
          m_crossing(m_boxesBefore.size()),
          m_links(m_boxesBefore.size()),
          m_flavour(m_boxesBefore.size())
    {
        const auto rankOf = [&](std::size_t box) { return static_cast<std::size_t>(diagram.ranks[box]); };
        for (std::size_t box = 0; box < diagram.boxes.size(); ++box) {
            ++m_boxesBefore[rankOf(box) + 1];
            m_flavour[rankOf(box)] +=
                static_cast<std::uint32_t>(diagram.boxes[box].width * 31 + diagram.boxes[box].height);
        }
        std::vector<std::size_t> netEnds;
        for (const RankedDiagram::Link& link : diagram.links) {
            ++m_passing[rankOf(link.from) + 1];
            --m_passing[rankOf(link.to)];
            ++m_links[rankOf(link.from)];
            --m_links[rankOf(link.to)];
            netEnds.resize(std::max(netEnds.size(), link.net + 1));
            const std::size_t reached = std::max(netEnds[link.net], rankOf(link.from));
            netEnds[link.net] = std::max(reached, rankOf(link.to));
            ++m_crossing[reached];
            --m_crossing[netEnds[link.net]];
        }
        for (auto* counts : {&m_boxesBefore, &m_passing, &m_crossing, &m_links})
            std::partial_sum(counts->begin(), counts->end(), counts->begin());
    }

    int rankCount() const { return static_cast<int>(m_boxesBefore.size()) - 1; }
    int boxesIn(int first, int last) const { return m_boxesBefore[last + 1] - m_boxesBefore[first]; }
    int crossingBelow(int rank) const { return m_crossing[rank]; }
    bool isBottleneck(int rank) const { return boxesIn(rank, rank) == 1 && m_passing[rank] == 0; }

    /// The rank below which a large piece is best cut.
    std::optional<int> narrowest(const Piece& piece) const
    {
        std::optional<int> best;
        // Ties go by the boxes at the gap, not by its position, so that a change elsewhere does not move the cut.
        const auto cost = [&](int rank) {
            return std::tuple(m_crossing[rank], m_links[rank],
                              (m_flavour[rank] * 2654435761U + m_flavour[rank + 1]) * 2246822519U,
                              std::abs(2 * rank - piece.firstRank - piece.lastRank));
        };
        for (int rank = piece.firstRank; rank < piece.lastRank; ++rank) {
            const int smallerSide = std::min(boxesIn(piece.firstRank, rank), boxesIn(rank + 1, piece.lastRank));
            if (m_crossing[rank] < tooManyPorts && smallerSide >= smallestPiece && (!best || cost(rank) < cost(*best)))
                best = rank;
        }
        return best;
    }

private:
    std::vector<int> m_boxesBefore;
    /// Edges that pass a rank without touching it.
    std::vector<int> m_passing;
    /// Tensors that cross the gap below a rank.
    std::vector<int> m_crossing;
    /// Edges that cross it. Where they outnumber the tensors, a port would fork in mid-air.
    std::vector<int> m_links;
    std::vector<std::uint32_t> m_flavour;
};

void splitLarge(const Profile& profile, const Piece& whole, std::vector<Piece>& pieces)
{
    std::vector<Piece> pending{whole};
    while (!pending.empty()) {
        const Piece piece = pending.back();
        pending.pop_back();
        const bool isLarge = profile.boxesIn(piece.firstRank, piece.lastRank) > static_cast<int>(largePiece);
        if (const auto cut = isLarge ? profile.narrowest(piece) : std::nullopt) {
            pending.push_back({*cut + 1, piece.lastRank, false});
            pending.push_back({piece.firstRank, *cut, piece.sharesFirstBox});
        } else {
            pieces.push_back(piece);
        }
    }
}

} // namespace

std::vector<Piece> cutIntoPieces(const RankedDiagram& diagram)
{
    std::vector<Piece> pieces;
    if (diagram.boxes.empty())
        return pieces;
    const Profile profile(diagram);
    Piece open;
    for (int rank = 0; rank < profile.rankCount(); ++rank) {
        const bool flowEnds = profile.crossingBelow(rank) == 0;
        if (!flowEnds && !(profile.isBottleneck(rank) && rank > open.firstRank))
            continue;
        open.lastRank = rank;
        if (profile.boxesIn(open.firstRank, rank) > 0)
            splitLarge(profile, open, pieces);
        open = flowEnds ? Piece{rank + 1} : Piece{rank, rank, true};
    }
    return pieces;
}

} // namespace graft::layout
