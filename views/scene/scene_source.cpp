#include "views/scene/scene_source.h"

#include "core/graph/lists.h"
#include "views/scene/overlaid.h"
#include "views/scene/text.h"
#include <cmath>
#include <ranges>
#include <span>

namespace graft {
namespace {

/// Enough for undo, redo, and both sides of a diff.
constexpr std::size_t scenesRemembered = 6;
constexpr std::size_t longGraph = 1000;
constexpr double wideDrawing = 20'000;

QRectF reachOf(const layout::Curve& curve)
{
    constexpr double arrowhead = 5;
    if (curve.empty())
        return {};
    layout::Point low = curve.front();
    layout::Point high = low;
    for (const layout::Point& point : curve) {
        low = {std::min(low.x, point.x), std::min(low.y, point.y)};
        high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
    return QRectF(pointOf(low), pointOf(high)).adjusted(-arrowhead, -arrowhead, arrowhead, arrowhead);
}

QString stubText(const Scene& scene, const layout::Stub& stub, Ruler& ruler)
{
    std::vector<ValueId> values;
    values.reserve(stub.edges.size());
    for (const std::size_t edge : stub.edges)
        values.push_back(scene.edges[edge].value);
    sortUnique(values);
    if (values.size() > 1)
        return QString("%1 tensors").arg(values.size());
    const QString count = stub.edges.size() > 1 ? QString("  ×%1").arg(stub.edges.size()) : QString();
    const double room = layout::Stub::size.width - 2 * SceneStyle::padding - ruler.width(count);
    return ruler.elided(shown(labelOf(*scene.graph, values.front())), room, Qt::ElideLeft) + count;
}

/// From left to right, a box is laid out together with the label that follows it.
double roomForLabel(const Scene& scene, std::size_t box, Ruler& ruler)
{
    const SceneEdge* edge = labelledEdge(scene, box);
    return edge ? std::ceil(ruler.width(edgeCaption(scene, *edge)) / 8) * 8 : 0;
}

layout::Drawing drawLeftToRight(const Scene& scene, Rulers& rulers, layout::Solver& solver, const std::stop_token& stop)
{
    // Tags lie above their boxes.
    constexpr double roomForTags = 8;
    layout::Diagram diagram = diagramOf(scene);
    diagram.isTransposed = true;
    std::vector<double> rooms;
    for (layout::Size& size : diagram.boxes)
        size = {size.height + roomForTags,
                size.width + rooms.emplace_back(roomForLabel(scene, rooms.size(), rulers.label))};
    layout::Drawing drawing = layout::draw(diagram, scene.options.longEdges, solver, stop);
    for (std::size_t box = 0; box < rooms.size(); ++box)
        drawing.centers[box].y -= rooms[box] / 2;
    const auto leadIn = [&](layout::Curve& curve, std::size_t box) {
        if (curve.empty() || rooms[box] == 0)
            return;
        layout::Curve whole{{drawing.centers[box].x, drawing.centers[box].y + scene.boxes[box].rect.width() / 2}};
        layout::flowTo(whole, curve.front());
        whole.insert(whole.end(), curve.begin() + 1, curve.end());
        curve = std::move(whole);
    };
    const auto transpose = [](std::span<layout::Point> points) {
        for (layout::Point& point : points)
            std::swap(point.x, point.y);
    };
    for (std::size_t edge = 0; edge < drawing.curves.size(); ++edge) {
        leadIn(drawing.curves[edge], scene.edges[edge].from);
        transpose(drawing.curves[edge]);
    }
    for (layout::Stub& stub : drawing.stubs) {
        if (stub.isOutgoing)
            leadIn(stub.curve, stub.box);
        transpose(stub.curve);
        transpose({&stub.center, 1});
    }
    transpose(drawing.centers);
    for (layout::Size& size : drawing.sizes)
        std::swap(size.width, size.height);
    return drawing;
}

void place(Scene& scene, layout::Drawing drawing, Rulers& rulers)
{
    scene.boxIndex = scene.edgeIndex = scene.stubIndex = BandIndex(scene.options.isLeftToRight);
    scene.boxIndex.reserve(scene.boxes.size());
    scene.edgeIndex.reserve(scene.edges.size());
    for (std::size_t index = 0; index < scene.boxes.size(); ++index) {
        SceneBox& box = scene.boxes[index];
        if (box.isOpen) {
            scene.frames.push_back(index);
            box.rect.setSize(drawing.sizes.empty() ? box.rect.size()
                                                   : QSizeF(drawing.sizes[index].width, drawing.sizes[index].height));
        }
        box.rect.moveCenter(pointOf(drawing.centers[index]));
        scene.boxIndex.add(box.face());
        scene.bounds |= box.rect;
    }
    std::ranges::stable_sort(scene.frames, {}, [&](std::size_t frame) { return scene.boxes[frame].rect.top(); });
    for (std::size_t index = 0; index < scene.edges.size(); ++index) {
        scene.edges[index].curve = std::move(drawing.curves[index]);
        const QRectF reach = reachOf(scene.edges[index].curve);
        scene.edgeIndex.add(reach);
        scene.bounds |= reach;
    }
    for (layout::Stub& stub : drawing.stubs) {
        QRectF rect(0, 0, layout::Stub::size.width, layout::Stub::size.height);
        rect.moveCenter(pointOf(stub.center));
        scene.stubs.push_back(
            {rect, stubText(scene, stub, rulers.label), std::move(stub.curve), std::move(stub.edges)});
        scene.stubIndex.add(rect | reachOf(scene.stubs.back().curve));
        scene.bounds |= rect;
    }
    // The labels of a long graph wait until they are seen. Those of a very wide one would then hold up a frame.
    if (scene.boxes.size() <= longGraph || (scene.bounds.width() > wideDrawing && !scene.options.isLeftToRight))
        scene.bounds = scene.boundsWithLabels();
}

} // namespace

layout::Diagram diagramOf(const Scene& scene)
{
    layout::Diagram diagram;
    diagram.boxes.reserve(scene.boxes.size());
    diagram.edges.reserve(scene.edges.size());
    for (const SceneBox& box : scene.boxes)
        diagram.boxes.push_back({box.rect.width(), box.rect.height()});
    if (std::ranges::any_of(scene.boxes, &SceneBox::isOpen))
        append(diagram.parents, scene.boxes | std::views::transform(&SceneBox::parent));
    for (const SceneEdge& edge : scene.edges) {
        const Graph& graph = scene.graphOf(edge.to);
        const NodeId reader = scene.boxes[edge.to].target.node;
        const bool joinsSum = graph.has(reader) && graph.has(edge.value) && graph.node(reader).kind == Kind::Add &&
                              graph.node(reader).outputs.size() == 1 && graph.has(graph.output(reader)) &&
                              graph.shape(graph.output(reader)) == graph.shape(edge.value);
        diagram.edges.push_back({edge.from, edge.to, indexOf(edge.value), joinsSum});
    }
    return diagram;
}

std::shared_ptr<Scene> SceneSource::placed(Scene unplaced, const std::stop_token& stop)
{
    auto scene = std::make_shared<Scene>(std::move(unplaced));
    place(*scene,
          scene->options.isLeftToRight ? drawLeftToRight(*scene, m_rulers, m_solver, stop)
                                       : layout::draw(diagramOf(*scene), scene->options.longEdges, m_solver, stop),
          m_rulers);
    return scene;
}

std::shared_ptr<const Scene> SceneSource::overlayOf(const SceneSubject& before, const SceneSubject& after,
                                                    const SceneOptions& options, const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    const Scene old =
        unplacedScene(before, options, m_rulers, true, m_recent.empty() ? nullptr : m_recent.front().get());
    return placed(overlaid(old, unplacedScene(after, options, m_rulers, true, &old)), stop);
}

std::shared_ptr<const Scene> SceneSource::sceneOf(const SceneSubject& subject, const SceneOptions& options,
                                                  const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    for (const auto& recent : m_recent) {
        if (recent->graph == subject.graph && recent->structure == subject.structure &&
            recent->folding == subject.folding && recent->options == options)
            return recent;
    }
    throwIfCancelled(stop);
    auto scene = placed(
        unplacedScene(subject, options, m_rulers, true, m_recent.empty() ? nullptr : m_recent.front().get()), stop);
    m_recent.push_front(scene);
    if (m_recent.size() > scenesRemembered)
        m_recent.pop_back();
    return scene;
}

std::shared_ptr<const Scene> SceneSource::sketchOf(const SceneSubject& region, const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    auto scene = placed(unplacedScene(region, {}, m_rulers, false), stop);
    // Room for the tags.
    scene->bounds.adjust(-24, -18, 24, 4);
    return scene;
}

} // namespace graft
