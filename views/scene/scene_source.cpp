#include "views/scene/scene_source.h"

#include "views/scene/text.h"

namespace graft {
namespace {

/// Enough for undo, redo, and both sides of a diff.
constexpr std::size_t scenesRemembered = 6;

QPointF toQt(const layout::Point& point)
{
    return {point.x, point.y};
}

QPainterPath pathOf(const layout::Curve& curve)
{
    if (curve.empty())
        return {};
    QPainterPath path(toQt(curve.front()));
    for (std::size_t at = 1; at + 2 < curve.size(); at += 3)
        path.cubicTo(toQt(curve[at]), toQt(curve[at + 1]), toQt(curve[at + 2]));
    return path;
}

QRectF reachOf(const QPainterPath& path)
{
    constexpr double arrowhead = 5;
    return path.isEmpty() ? QRectF() : path.controlPointRect().adjusted(-arrowhead, -arrowhead, arrowhead, arrowhead);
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

void place(Scene& scene, layout::Drawing drawing, Rulers& rulers)
{
    for (std::size_t index = 0; index < scene.boxes.size(); ++index) {
        QRectF& rect = scene.boxes[index].rect;
        rect.moveCenter(toQt(drawing.centers[index]));
        scene.boxIndex.add(rect);
        scene.bounds |= rect;
    }
    for (std::size_t index = 0; index < scene.edges.size(); ++index) {
        scene.edges[index].path = pathOf(drawing.curves[index]);
        const QRectF reach = reachOf(scene.edges[index].path);
        scene.edgeIndex.add(reach);
        scene.bounds |= reach;
    }
    for (layout::Stub& stub : drawing.stubs) {
        QRectF rect(0, 0, layout::Stub::size.width, layout::Stub::size.height);
        rect.moveCenter(toQt(stub.center));
        scene.stubs.push_back({rect, stubText(scene, stub, rulers.label), pathOf(stub.curve), std::move(stub.edges)});
        scene.stubIndex.add(rect | reachOf(scene.stubs.back().path));
        scene.bounds |= rect;
    }
    placeEdgeLabels(scene, rulers.label);
}

} // namespace

layout::Diagram diagramOf(const Scene& scene)
{
    const Graph& graph = *scene.graph;
    layout::Diagram diagram;
    for (const SceneBox& box : scene.boxes)
        diagram.boxes.push_back({box.rect.width(), box.rect.height()});
    for (const SceneEdge& edge : scene.edges) {
        const NodeId reader = scene.boxes[edge.to].target.node;
        const bool joinsSum = reader != noNode && graph.node(reader).kind == Kind::Add &&
                              graph.node(reader).outputs.size() == 1 && graph.has(graph.output(reader)) &&
                              graph.shape(graph.output(reader)) == graph.shape(edge.value);
        diagram.edges.push_back({edge.from, edge.to, indexOf(edge.value), joinsSum});
    }
    return diagram;
}

std::shared_ptr<const Scene> SceneSource::sceneOf(const std::shared_ptr<const Graph>& graph,
                                                  layout::LongEdges longEdges, const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    for (const Recent& recent : m_recent) {
        if (recent.scene->graph == graph && recent.longEdges == longEdges)
            return recent.scene;
    }
    throwIfCancelled(stop);
    auto scene = std::make_shared<Scene>(unplacedScene(graph, m_rulers));
    place(*scene, layout::draw(diagramOf(*scene), longEdges, m_solver, stop), m_rulers);
    m_recent.push_front({scene, longEdges});
    if (m_recent.size() > scenesRemembered)
        m_recent.pop_back();
    return scene;
}

std::shared_ptr<const Scene> SceneSource::sketchOf(const std::shared_ptr<const Graph>& region,
                                                   const std::stop_token& stop)
{
    const std::scoped_lock lock(m_mutex);
    auto scene = std::make_shared<Scene>(unplacedScene(region, m_rulers, false));
    place(*scene, layout::draw(diagramOf(*scene), layout::LongEdges::Automatic, m_solver, stop), m_rulers);
    // Room for the tags.
    scene->bounds.adjust(-24, -18, 24, 4);
    return scene;
}

} // namespace graft
