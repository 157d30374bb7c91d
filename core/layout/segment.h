#pragma once

#include "core/layout/geometry.h"

namespace graft::layout {

/// A ranked piece of a diagram that is laid out on its own. It holds no names, so equal pieces share one layout.
struct Segment {
    struct Box {
        /// A port, where a tensor enters or leaves the segment, has no size.
        Size size;
        std::int32_t rank = 0;

        static auto fields(auto& self) { return std::tie(self.size, self.rank); }
    };

    struct Link {
        std::uint32_t from = 0;
        std::uint32_t to = 0;
        std::int32_t weight = 1;

        static auto fields(auto& self) { return std::tie(self.from, self.to, self.weight); }
    };

    std::vector<Box> boxes;
    std::vector<Link> links;
    /// The first boxes are this many ports of rank 0, to be kept in their order from left to right.
    std::uint32_t entryCount = 0;

    static auto fields(auto& self) { return std::tie(self.boxes, self.links, self.entryCount); }
};

struct SegmentLayout {
    std::vector<Point> centers;
    /// One for each link, from the border of one box to that of the other.
    std::vector<Curve> curves;

    static auto fields(auto& self) { return std::tie(self.centers, self.curves); }
};

struct DotRequest {
    Segment segment;
    /// Trades straight edges for time.
    bool hurry = false;

    static auto fields(auto& self) { return std::tie(self.segment, self.hurry); }
};

/// Runs Graphviz in this process, which it may crash: only the worker and the benchmarks call it.
SegmentLayout runDot(const DotRequest& request);

/// Graphviz lets the odd spline cut a box or stop short. This sends those through the gaps between rows instead.
void routeAroundBoxes(const Segment& segment, SegmentLayout& layout);

/// Centred rows, in linear time. No boxes overlap and no edge crosses one, but edges cross each other freely.
SegmentLayout plainLayers(const Segment& segment);

} // namespace graft::layout
