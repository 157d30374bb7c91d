#pragma once

#include "core/layout/geometry.h"

#include <cstddef>

namespace graft::layout {

struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    /// Edges that carry the same tensor share a number.
    std::size_t net = 0;
    /// It feeds a sum of equal shapes, so it may be a skip connection, which people expect to see.
    bool joinsSum = false;
};

inline constexpr std::size_t noFrame = SIZE_MAX;

struct Diagram {
    std::vector<Size> boxes;
    std::vector<Edge> edges;
    /// Its sizes have their axes swapped, so those of stubs must be too.
    bool isTransposed = false;
    /// For each box, the box that it is in, or `noFrame`; empty if there are no frames. The size of a frame is that of
    /// its title.
    std::vector<std::size_t> parents;
    /// Boxes with no edges above them that go in the first rank, and boxes with none below that go in the last.
    std::vector<std::size_t> highest;
    std::vector<std::size_t> lowest;
};

enum class LongEdges : std::uint8_t {
    Automatic, ///< Drawn in small diagrams, and stubs in large ones.
    Drawn,
    Stubs,
};

/// A tag that stands for edges that are not drawn: below their source, or above their target.
struct Stub {
    static constexpr Size size{128, 20};

    std::size_t box = 0;
    bool isOutgoing = false;
    std::vector<std::size_t> edges;
    Point center;
    /// The short line between the tag and its box.
    Curve curve;
};

struct Drawing {
    std::vector<Point> centers;
    /// One for each edge; empty for those that stubs stand for.
    std::vector<Curve> curves;
    std::vector<Stub> stubs;
    /// Of all boxes, if there are frames.
    std::vector<Size> sizes;
};

} // namespace graft::layout
