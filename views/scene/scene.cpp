#include "views/scene/scene.h"

#include "core/graph/lists.h"
#include "views/scene/theme.h"

#include <QLineF>
#include <QPainterPathStroker>

#include <cmath>

namespace graft {
namespace {

QRectF around(const QPointF& point, double reach)
{
    return {point - QPointF(reach, reach), point + QPointF(reach, reach)};
}

std::size_t endBox(const Scene& scene, SceneBox::Role role, ValueId value)
{
    // Inputs are the first boxes and outputs the last.
    const auto isIt = [&](const SceneBox& box) { return box.role != role || box.target.value == value; };
    const auto found = role == SceneBox::Role::Input
                           ? std::ranges::find_if(scene.boxes, isIt) - scene.boxes.begin()
                           : scene.boxes.rend() - std::find_if(scene.boxes.rbegin(), scene.boxes.rend(), isIt) - 1;
    const auto index = static_cast<std::size_t>(found);
    return index < scene.boxes.size() && scene.boxes[index].role == role ? index : Scene::noBox;
}

} // namespace

void Scene::indexEdges()
{
    incoming = {boxes.size(), edges.size(), [&](std::size_t edge) { return edges[edge].to; }};
    outgoing = {boxes.size(), edges.size(), [&](std::size_t edge) { return edges[edge].from; }};
}

std::size_t Scene::boxOf(const Target& target) const
{
    if (target.node != noNode || !graph->has(target.value))
        return boxOf(target.node);
    for (const auto role : {SceneBox::Role::Input, SceneBox::Role::Output}) {
        if (const std::size_t box = endBox(*this, role, target.value); box != noBox)
            return box;
    }
    const auto& readers = graph->readers(target.value);
    const NodeId producer = graph->producer(target.value);
    return boxOf(producer != noNode || readers.empty() ? producer : readers.front());
}

std::size_t Scene::counterpart(const SceneBox& other) const
{
    const std::size_t box =
        other.role == SceneBox::Role::Op ? boxOf(other.target.node) : endBox(*this, other.role, other.target.value);
    return box != noBox && boxes[box].target == other.target ? box : noBox;
}

QRectF Scene::boundsWithLabels() const
{
    constexpr double widestLabel = 1000;
    QRectF all = bounds;
    for (const SceneLabel& label : labelsWithin(bounds.adjusted(-widestLabel, 0, widestLabel, 0)))
        all |= label.rect;
    return all;
}

Target Scene::targetAt(const QPointF& point, double tolerance) const
{
    if (const auto found = boxIndex.within(around(point, 0.5)); !found.empty()) {
        const SceneBox& box = boxes[found.front()];
        const double row =
            (point.y() - box.rect.top() - SceneStyle::headerHeight - SceneStyle::rowsMargin) / SceneStyle::rowHeight;
        // A row's label belongs to the op, and its text to the constant.
        if (row >= 0 && row < static_cast<double>(box.rows.size())) {
            const SceneBox::Row& hit = box.rows[static_cast<qsizetype>(row)];
            if (hit.value != noValue && point.x() > box.rect.right() - SceneStyle::padding - hit.textWidth)
                return {.value = hit.value};
        }
        return box.target;
    }
    if (const auto stubbed = stubEdgesAt(point); !stubbed.empty())
        return stubbed.size() == 1 || edges[stubbed.front()].value == edges[stubbed.back()].value
                   ? Target{.value = edges[stubbed.front()].value}
                   : boxes[edges[stubbed.front()].to == edges[stubbed.back()].to ? edges[stubbed.front()].to
                                                                                 : edges[stubbed.front()].from]
                         .target;
    if (const auto found = labelsWithin(around(point, 0.5)); !found.empty())
        return {.value = found.front().value};
    QPainterPathStroker stroker;
    stroker.setWidth(2 * tolerance);
    for (const std::size_t index : edgeIndex.within(around(point, tolerance))) {
        if (stroker.createStroke(pathOf(edges[index].curve)).contains(point))
            return {.value = edges[index].value};
    }
    return {};
}

std::vector<std::size_t> Scene::stubEdgesAt(const QPointF& point) const
{
    for (const std::size_t index : stubIndex.within(around(point, 0.5))) {
        if (stubs[index].rect.contains(point))
            return stubs[index].edges;
    }
    return {};
}

std::vector<std::size_t> Scene::edgesOf(const Target& target) const
{
    std::vector<std::size_t> found;
    const std::size_t box = boxOf(target);
    if (box == noBox)
        return found;
    append(found, incoming[box]);
    append(found, outgoing[box]);
    if (target.node != noNode)
        return found;
    if (const std::size_t source = boxOf(graph->producer(target.value)); source != noBox)
        append(found, outgoing[source]);
    std::erase_if(found, [&](std::size_t edge) { return edges[edge].value != target.value; });
    sortUnique(found);
    return found;
}

QPainterPath pathOf(const layout::Curve& curve)
{
    if (curve.empty())
        return {};
    QPainterPath path(pointOf(curve.front()));
    for (std::size_t at = 1; at + 2 < curve.size(); at += 3)
        path.cubicTo(pointOf(curve[at]), pointOf(curve[at + 1]), pointOf(curve[at + 2]));
    return path;
}

QPointF displacement(const Scene& from, const Scene& to, const QPointF& point, bool blend)
{
    const double farthest = QLineF(point, from.bounds.center()).length() + from.bounds.height() + from.bounds.width();
    for (int reach = 800; reach < 4 * (farthest + 800) && reach < INT_MAX / 4; reach *= 4) {
        QPointF sum;
        double total = 0;
        for (const std::size_t index : from.boxIndex.within(around(point, reach))) {
            const QRectF& rect = from.boxes[index].rect;
            const std::size_t other = to.counterpart(from.boxes[index]);
            if (other == Scene::noBox)
                continue;
            const QRectF& moved = to.boxes[other].rect;
            const QPointF shift(moved.center().x() - rect.center().x(), moved.top() - rect.top());
            const double weight = std::pow(QLineF(point, rect.center()).length() + 100, -4);
            if (blend) {
                sum += shift * weight;
                total += weight;
            } else if (weight > total) {
                sum = shift * weight;
                total = weight;
            }
        }
        if (total > 0)
            return {sum.x() / total, sum.y() / total};
    }
    return {};
}

} // namespace graft
