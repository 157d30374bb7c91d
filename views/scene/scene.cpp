#include "views/scene/scene.h"

#include "core/graph/lists.h"
#include "views/scene/theme.h"

#include <QLineF>
#include <QPainterPathStroker>

#include <cmath>
#include <ranges>

namespace graft {
namespace {

QRectF around(const QPointF& point, double reach)
{
    return {point - QPointF(reach, reach), point + QPointF(reach, reach)};
}

std::size_t endBox(const Scene& scene, const ScenePart& part, SceneBox::Role role, ValueId value)
{
    const auto found = std::ranges::find_if(part.ends, [&](std::size_t box) {
        return scene.boxes[box].role == role && scene.boxes[box].target.value == value;
    });
    return found == part.ends.end() ? Scene::noBox : *found;
}

std::size_t groupBox(const ScenePart& part, GroupId id)
{
    if (const auto found = part.groups.find(id); found != part.groups.end())
        return found->second;
    const Group* group = part.outline ? part.outline->find(id) : nullptr;
    return group && group != &part.outline->whole() ? part.boxOf(part.outline->order[group->range.begin])
                                                    : Scene::noBox;
}

std::size_t boxIn(const Scene& scene, const ScenePart& part, const Target& target)
{
    if (target.group != noGroup)
        return groupBox(part, target.group);
    if (target.node != noNode)
        return part.boxOf(target.node);
    if (!part.graph->has(target.value))
        return target.value == noValue ? part.frame : Scene::noBox;
    for (const auto role : {SceneBox::Role::Input, SceneBox::Role::Output}) {
        if (const std::size_t box = endBox(scene, part, role, target.value); box != Scene::noBox)
            return box;
    }
    const auto& readers = part.graph->readers(target.value);
    const NodeId producer = part.graph->producer(target.value);
    return part.boxOf(producer != noNode || readers.empty() ? producer : readers.front());
}

} // namespace

QRectF SceneBox::face() const
{
    return isOpen ? QRectF(rect.topLeft(), QSizeF(rect.width(), SceneStyle::headerHeight)) : rect;
}

QRectF SceneBox::toggle() const
{
    return canOpen ? QRectF(rect.topLeft(), QSizeF(SceneStyle::toggleWidth, SceneStyle::headerHeight)) : QRectF();
}

std::size_t ScenePart::boxOf(NodeId node) const
{
    if (!outline)
        return indexOf(node) < boxes.size() ? boxes[indexOf(node)] : Scene::noBox;
    const Place place = outline->placeOf(node);
    return place == noPlace
               ? Scene::noBox
               : boxes[static_cast<std::size_t>(std::ranges::upper_bound(starts, place) - starts.begin()) - 1];
}

Location Scene::locationOf(Target target) const
{
    const std::size_t body = std::exchange(target.body, noBody);
    return {body == noBody ? parts.front().index : body, target};
}

Target Scene::targetOf(const Location& location) const
{
    Target target = location.target;
    target.body = location.graph == parts.front().index ? noBody : location.graph;
    return target;
}

std::vector<std::size_t> Scene::boxesOf(std::size_t graphIndex, NodeId node) const
{
    if (const auto closed = closedBodies.find(graphIndex); closed != closedBodies.end())
        return closed->second;
    const std::size_t box = boxOf(targetOf({graphIndex, {.node = node}}));
    return box == noBox || node == noNode ? std::vector<std::size_t>() : std::vector{box};
}

bool Scene::hides(std::size_t box, std::size_t graphIndex) const
{
    return boxes[box].group || parts[boxes[box].part].index != graphIndex;
}

std::size_t Scene::frameAt(const QPointF& point) const
{
    for (const std::size_t frame : frames | std::views::reverse) {
        if (boxes[frame].rect.contains(point))
            return frame;
    }
    return noBox;
}

void Scene::indexEdges()
{
    incoming = {boxes.size(), edges.size(), [&](std::size_t edge) { return edges[edge].to; }};
    outgoing = {boxes.size(), edges.size(), [&](std::size_t edge) { return edges[edge].from; }};
}

std::size_t Scene::boxOf(const Target& target) const
{
    const std::size_t index = locationOf(target).graph;
    for (const ScenePart& part : parts) {
        if (const std::size_t box = part.index == index ? boxIn(*this, part, target) : noBox; box != noBox)
            return box;
    }
    const auto closed = closedBodies.find(index);
    return closed == closedBodies.end() || closed->second.empty() ? noBox : closed->second.front();
}

std::size_t Scene::counterpart(const SceneBox& other) const
{
    const auto part = std::ranges::find(parts, locationOf(other.target).graph, &ScenePart::index);
    if (part == parts.end())
        return noBox;
    const std::size_t box = other.isEnd() ? endBox(*this, *part, other.role, other.target.value) : boxOf(other.target);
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
    const auto tensorAt = [&](std::size_t box, ValueId value) {
        return Target{.value = value, .body = boxes[box].target.body};
    };
    if (const auto found = boxIndex.within(around(point, 0.5)); !found.empty()) {
        const SceneBox& box = boxes[found.front()];
        const double row =
            (point.y() - box.rect.top() - SceneStyle::headerHeight - SceneStyle::rowsMargin) / SceneStyle::rowHeight;
        // A row's label belongs to the op, and its text to the constant.
        if (!box.isOpen && row >= 0 && row < static_cast<double>(box.rows.size())) {
            const SceneBox::Row& hit = box.rows[static_cast<qsizetype>(row)];
            if (hit.value != noValue && point.x() > box.rect.right() - SceneStyle::padding - hit.textWidth)
                return tensorAt(found.front(), hit.value);
        }
        return box.target;
    }
    if (const auto stubbed = stubEdgesAt(point); !stubbed.empty())
        return stubbed.size() == 1 || edges[stubbed.front()].value == edges[stubbed.back()].value
                   ? tensorAt(edges[stubbed.front()].from, edges[stubbed.front()].value)
                   : boxes[edges[stubbed.front()].to == edges[stubbed.back()].to ? edges[stubbed.front()].to
                                                                                 : edges[stubbed.front()].from]
                         .target;
    if (const auto found = labelsWithin(around(point, 0.5)); !found.empty())
        return tensorAt(found.front().box, found.front().value);
    QPainterPathStroker stroker;
    stroker.setWidth(2 * tolerance);
    for (const std::size_t index : edgeIndex.within(around(point, tolerance))) {
        if (stroker.createStroke(pathOf(edges[index].curve)).contains(point))
            return tensorAt(edges[index].from, edges[index].value);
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
    if (target.value == noValue)
        return found;
    const ScenePart& part = parts[boxes[box].part];
    if (const std::size_t source = part.boxOf(part.graph->producer(target.value)); source != noBox)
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
            const QRectF rect = from.boxes[index].face();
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
