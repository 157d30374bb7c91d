#include "core/layout/engine.h"

#include "core/layout/stitcher.h"

namespace graft::layout {

Drawing draw(const Diagram& diagram, LongEdges longEdges, Solver& solver, const std::stop_token& stop)
{
    StubbedDiagram stubbed = withStubs(diagram, longEdges);
    SegmentLayout whole = stitch(stubbed.ranked, cutIntoPieces(stubbed.ranked), solver, stop);
    solver.forgetUnused();

    Drawing drawing{.stubs = std::move(stubbed.stubs)};
    const std::size_t firstStubLink = whole.curves.size() - drawing.stubs.size();
    for (std::size_t index = 0; index < drawing.stubs.size(); ++index) {
        drawing.stubs[index].center = whole.centers[diagram.boxes.size() + index];
        drawing.stubs[index].curve = std::move(whole.curves[firstStubLink + index]);
    }
    drawing.curves.reserve(diagram.edges.size());
    for (const std::size_t link : stubbed.edgeLinks)
        drawing.curves.push_back(link == StubbedDiagram::notDrawn ? Curve{} : whole.curves[link]);
    drawing.centers = std::move(whole.centers);
    drawing.centers.resize(diagram.boxes.size());
    return drawing;
}

} // namespace graft::layout
