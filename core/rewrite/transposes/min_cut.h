#pragma once

#include <cstddef>
#include <vector>

namespace graft {

/// Puts items on two sides so that as few groups as possible have members on both.
class MinCut {
public:
    /// Two items whose sides are fixed.
    static constexpr std::size_t inside = 0;
    static constexpr std::size_t outside = 1;

    std::size_t addItem();
    void addGroup(const std::vector<std::size_t>& members);

    /// Returns how many groups are split, with as few items inside as that allows.
    int solve();
    bool isInside(std::size_t item) const { return m_distances[item] != unreached; }

private:
    static constexpr std::size_t unreached = static_cast<std::size_t>(-1);

    /// Arcs come in pairs, each the reverse of the other.
    struct Arc {
        std::size_t to;
        int room;
    };

    void connect(std::size_t from, std::size_t to, int room);
    /// Whether the outside is still reached.
    bool measureDistances();
    /// Fills all shortest paths, and returns how many there were.
    int fillPaths();

    std::vector<std::vector<std::size_t>> m_arcsFrom{2};
    std::vector<Arc> m_arcs;
    /// From the inside, over arcs with room.
    std::vector<std::size_t> m_distances;
};

} // namespace graft
