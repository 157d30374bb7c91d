// What the mouse and the keys do on the canvas.

#include "core/graph/print.h"
#include "core/rewrite/rule.h"
#include "views/canvas/canvas.h"
#include "views/canvas/walking.h"
#include "views/scene/text.h"

#include <QApplication>
#include <QKeyEvent>
#include <QToolTip>

#include <cmath>

namespace graft {
namespace {

std::vector<std::size_t> closedBoxesWithin(const Scene& scene, const QRectF& area)
{
    std::vector<std::size_t> boxes = scene.boxIndex.within(area);
    std::erase_if(boxes, [&](std::size_t box) { return scene.boxes[box].isOpen; });
    return boxes;
}

QString tooltipOf(const Scene& scene, const Target& target)
{
    const std::size_t box = scene.boxOf(target);
    if (box == Scene::noBox)
        return {};
    if (const Group* group = scene.boxes[box].group; group && target.group != noGroup)
        return shown(fmt::format("{}\n{}: {}\n", group->title(), countText(group->ops, "op"), group->contents)) +
               (scene.boxes[box].isOpen ? Canvas::tr("Double-click to close it.")
                                        : Canvas::tr("Double-click to open it."));
    const Graph& graph = scene.graphOf(box);
    if (graph.has(target.node))
        return shown(graph.node(target.node).op) + "\n" + shown(labelOf(graph, target.node));
    if (graph.has(target.value))
        return shown(labelOf(graph, target.value)) + "\n" + shown(typeText(graph.value(target.value).declaredType()));
    return {};
}

} // namespace

Target Canvas::targetAt(const QPointF& position) const
{
    if (!m_scene)
        return {};
    const Target target = m_scene->targetAt(toScene(position), std::min(4 / m_camera.zoom, 12.0));
    const auto boxes = m_scene->boxIndex.within(QRectF(toScene(position), QSizeF(1, 1)));
    // The rows of a box are too small to aim at from far out.
    return m_camera.zoom < readableZoom && !boxes.empty() ? m_scene->boxes[boxes.front()].target : target;
}

std::optional<Tag> Canvas::tagAt(const QPointF& position) const
{
    if (!m_scene || m_camera.zoom < smallestForTitles || isMorphing())
        return std::nullopt;
    const std::vector<Tag> tags = tagsWithin(*m_scene, m_overlay, visibleArea());
    const auto found = std::ranges::find_if(tags, [&](const Tag& tag) { return tag.rect.contains(toScene(position)); });
    return found == tags.end() ? std::nullopt : std::optional(*found);
}

const SceneBox* Canvas::toggledAt(const QPointF& position, bool onSign) const
{
    if (!m_scene || m_camera.zoom < smallestForTitles)
        return nullptr;
    for (const std::size_t index : m_scene->boxIndex.within({toScene(position), QSizeF(1, 1)})) {
        if (const SceneBox& box = m_scene->boxes[index];
            onSign ? box.toggle().contains(toScene(position)) : box.canOpen)
            return &box;
    }
    return nullptr;
}

QString Canvas::tooltipAt(const QPointF& position) const
{
    const auto tag = tagAt(position);
    if (!tag)
        return tooltipOf(*m_scene, targetAt(position));
    if (!tag->mark)
        return m_overlay.tints->at(tag->box)->tag;
    if (tag->mark->rule && tag->mark->inside > 0)
        return tag->mark->tag() + tr("\nClick to go to the first.");
    return tag->mark->rule
               ? shown(tag->mark->rule->title) + tr("\nClick to see the result, or double-click to apply it.")
               : tag->mark->tag();
}

void Canvas::walk(int key)
{
    std::size_t box = m_scene->boxOf(m_overlay.selected);
    if (box != Scene::noBox) {
        box = boxToward(*m_scene, box, key);
    } else {
        const auto visible = m_scene->boxIndex.within(visibleArea());
        box = visible.empty() ? 0 : std::ranges::min(visible);
    }
    if (box >= m_scene->boxes.size())
        return;
    pick(m_scene->boxes[box].target);
    reveal({box}, false);
}

bool Canvas::event(QEvent* event)
{
    if (event->type() == QEvent::ToolTip && m_scene) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), plainTooltip(tooltipAt(help->pos())), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture)
            zoomAt(gesture->position(), 1 + gesture->value(), Motion::Jump);
        return true;
    }
    return QWidget::event(event);
}

void Canvas::contextMenuEvent(QContextMenuEvent* event)
{
    if (!m_scene)
        return;
    QPoint position = event->globalPos();
    if (event->reason() == QContextMenuEvent::Mouse) {
        const auto tag = tagAt(event->pos());
        const Target target = tag ? m_scene->boxes[tag->box].target : targetAt(event->pos());
        if (!m_overlay.picked.contains(m_scene->boxOf(target)))
            pick(target);
    } else if (const std::size_t box = m_scene->boxOf(m_overlay.selected); box != Scene::noBox) {
        position = mapToGlobal(toView(m_scene->boxes[box].rect.center()).toPoint());
    }
    Q_EMIT menuRequested(position);
}

void Canvas::wheelEvent(QWheelEvent* event)
{
    const bool isPrecise = !event->pixelDelta().isNull() && event->phase() != Qt::NoScrollPhase;
    const Motion motion = isPrecise ? Motion::Jump : Motion::Glide;
    const QPointF amount = isPrecise ? event->pixelDelta() : event->angleDelta();
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoomAt(event->position(), std::exp2(event->angleDelta().y() / 360.0), motion);
    else
        panBy(-(event->modifiers().testFlag(Qt::ShiftModifier) != (isLeftToRight() && !isPrecise) ? amount.transposed()
                                                                                                  : amount),
              motion);
}

void Canvas::mousePressEvent(QMouseEvent* event)
{
    m_clickedMark.reset();
    m_hasClickedSign = false;
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton)
        m_dragFrom = event->position();
}

void Canvas::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_dragFrom) {
        const Target target = targetAt(event->position());
        setCursor(target.empty() && !tagAt(event->position()) ? Qt::ArrowCursor : Qt::PointingHandCursor);
        if (std::exchange(m_overlay.hovered, target) != target)
            update();
        return;
    }
    const QPointF moved = event->position() - *m_dragFrom;
    m_isDragging = m_isDragging || moved.manhattanLength() >= QApplication::startDragDistance() / 2.0;
    if (m_isDragging && (m_band || event->modifiers().testFlag(Qt::ShiftModifier))) {
        m_band = QRectF(*m_dragFrom, event->position()).normalized();
        update();
    } else if (m_isDragging) {
        m_dragFrom = event->position();
        setCursor(Qt::ClosedHandCursor);
        panBy(-moved, Motion::Jump);
    }
}

void Canvas::click(const QPointF& position, bool addsToSelection)
{
    if (const SceneBox* box = toggledAt(position, true)) {
        m_hasClickedSign = true;
        toggle(box->target);
    } else if (m_scene && addsToSelection) {
        pickAlso(m_scene->boxIndex.within({toScene(position), QSizeF(1, 1)}));
    } else if (const auto tag = tagAt(position); !tag) {
        pick(targetAt(position));
    } else if (tag->mark && tag->mark->rule) {
        Q_EMIT tagClicked(m_clickedMark.emplace(*tag->mark), false);
    } else {
        pick(m_scene->boxes[tag->box].target);
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (const auto band = std::exchange(m_band, {}); band && m_scene)
        pickAlso(closedBoxesWithin(*m_scene, {toScene(band->topLeft()), toScene(band->bottomRight())}));
    else if (m_dragFrom && !m_isDragging && event->button() == Qt::LeftButton)
        click(event->position(), event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier));
    m_dragFrom.reset();
    m_isDragging = false;
    unsetCursor();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (m_hasClickedSign || (m_clickedMark && m_clickedMark->inside > 0))
        return;
    if (m_clickedMark)
        Q_EMIT tagClicked(*m_clickedMark, true);
    else if (const SceneBox* box = toggledAt(event->position(), false))
        toggle(box->target);
    else if (m_camera.zoom < readableZoom)
        moveCamera({toScene(event->position()), 1}, Motion::Glide);
}

void Canvas::leaveEvent(QEvent* /*event*/)
{
    m_overlay.hovered = {};
    update();
}

void Canvas::keyPressEvent(QKeyEvent* event)
{
    const int key = m_scene ? event->key() : 0;
    if (key >= Qt::Key_Left && key <= Qt::Key_Down)
        walk(key);
    else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown)
        panBy((isLeftToRight() ? QPointF(width(), 0) : QPointF(0, height())) * (key == Qt::Key_PageUp ? -0.85 : 0.85),
              Motion::Glide);
    else if (key == Qt::Key_Home || key == Qt::Key_End)
        reveal({key == Qt::Key_Home || m_scene->parts.front().ends.empty() ? 0 : m_scene->parts.front().ends.back()},
               false);
    else if (const std::size_t box = key == Qt::Key_Return ? m_scene->boxOf(m_overlay.selected) : Scene::noBox;
             box != Scene::noBox && m_scene->boxes[box].canOpen)
        toggle(m_scene->boxes[box].target);
    else if (key == Qt::Key_Escape)
        pick({});
    else
        QWidget::keyPressEvent(event);
}

} // namespace graft
