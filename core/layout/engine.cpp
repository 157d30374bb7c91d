#include "core/layout/engine.h"

#include "core/layout/frames.h"
#include "core/layout/stitcher.h"

#include <utility>

namespace graft::layout {

namespace {

Drawing drawLevel(const Diagram& diagram, LongEdges longEdges, Solver& solver, const std::stop_token& stop)
{
    StubbedDiagram stubbed = withStubs(diagram, longEdges);
    SegmentLayout whole = stitch(stubbed.ranked, cutIntoPieces(stubbed.ranked), solver, stop);

    Drawing drawing{.stubs = std::move(stubbed.stubs)};
    const std::size_t firstStubLink = whole.curves.size() - drawing.stubs.size();
    for (std::size_t index = 0; index < drawing.stubs.size(); ++index) {
        drawing.stubs[index].center = whole.centers[diagram.boxes.size() + index];
        drawing.stubs[index].curve = std::move(whole.curves[firstStubLink + index]);
    }
    drawing.curves.reserve(diagram.edges.size());
    std::vector<std::size_t> firstEdges(whole.curves.size());
    for (const std::size_t link : stubbed.edgeLinks) {
        if (link == StubbedDiagram::notDrawn) {
            drawing.curves.emplace_back();
        } else if (whole.curves[link].empty()) {
            drawing.curves.push_back(drawing.curves[firstEdges[link]]);
        } else {
            firstEdges[link] = drawing.curves.size();
            drawing.curves.push_back(std::exchange(whole.curves[link], {}));
        }
    }
    drawing.centers = std::move(whole.centers);
    drawing.centers.resize(diagram.boxes.size());
    return drawing;
}

} // namespace

Drawing draw(const Diagram& diagram, LongEdges longEdges, Solver& solver, const std::stop_token& stop)
{
    // A stub in one frame would leave the rest of its edge hanging in the others.
    const auto drawAllEdges = [&](const Diagram& level) { return drawLevel(level, LongEdges::Drawn, solver, stop); };
    Drawing drawing =
        diagram.parents.empty() ? drawLevel(diagram, longEdges, solver, stop) : drawFrames(diagram, drawAllEdges);
    solver.forgetUnused();
    return drawing;
}

} // namespace graft::layout
