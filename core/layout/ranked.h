#pragma once

#include "core/layout/diagram.h"

namespace graft::layout {

/// What is really laid out: the diagram's boxes, then a box for each stub, and the edges that are drawn.
struct RankedDiagram {
    struct Link {
        std::size_t from = 0;
        std::size_t to = 0;
        std::size_t net = 0;
    };

    std::vector<Size> boxes;
    std::vector<int> ranks;
    /// Each points down. No two join the same boxes with the same tensor.
    std::vector<Link> links;
};

struct StubbedDiagram {
    static constexpr std::size_t notDrawn = SIZE_MAX;

    RankedDiagram ranked;
    /// For each edge of the diagram, its link.
    std::vector<std::size_t> edgeLinks;
    /// Their links are the last ones, in this order. They have no geometry yet.
    std::vector<Stub> stubs;
};

/// Ranks the boxes, and replaces with stubs the edges that would tangle the drawing and slow Graphviz down.
StubbedDiagram withStubs(const Diagram& diagram, LongEdges longEdges);

/// A stretch of ranks that is laid out at once.
struct Piece {
    int firstRank = 0;
    int lastRank = 0;
    /// Its first rank is also the last of the piece above: one box that all flow passes through.
    bool sharesFirstBox = false;
};

/// Cuts the diagram into pieces, from the top down. A local change moves only the cuts near it.
std::vector<Piece> cutIntoPieces(const RankedDiagram& diagram);

/// Pieces with more boxes than this are cut further wherever that is possible.
inline constexpr std::size_t largePiece = 100;

} // namespace graft::layout
