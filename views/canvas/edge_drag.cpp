#include "views/canvas/edge_drag.h"

#include "core/graph/scales.h"
#include "core/inspect/reach.h"
#include "views/canvas/canvas.h"
#include "views/style.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

namespace graft {

EdgeDrag::EdgeDrag(Canvas& canvas, std::function<bool()> isAllowed)
    : QWidget(&canvas), m_canvas(canvas), m_isAllowed(std::move(isAllowed))
{
    setAttribute(Qt::WA_TransparentForMouseEvents);
    lower();
    hide();
    canvas.installEventFilter(this);
    connect(&canvas, &Canvas::sceneChanged, this, &EdgeDrag::stop);
}

std::optional<EdgeDrag::Grip> EdgeDrag::gripAt(const QPointF& position) const
{
    constexpr double reach = 9;
    constexpr double smallestZoom = 0.5;
    const auto& scene = m_canvas.scene();
    if (!scene || m_canvas.camera().zoom < smallestZoom || m_canvas.isMorphing())
        return std::nullopt;
    std::optional<Grip> nearest;
    double distance = reach;
    const QPointF corner(3 * reach, 3 * reach);
    for (const std::size_t index :
         scene->edgeIndex.within({m_canvas.toScene(position - corner), m_canvas.toScene(position + corner)})) {
        const SceneEdge& edge = scene->edges[index];
        const SceneBox& reader = scene->boxes[edge.to];
        const bool hasReader =
            reader.role == SceneBox::Role::Op ||
            (reader.role == SceneBox::Role::Output && scene->graphOf(edge.to).readers(edge.value).empty());
        if (edge.curve.empty() || edge.isControl || edge.tensors > 1 || !hasReader ||
            reader.part != scene->boxes[edge.from].part)
            continue;
        for (const QPointF end : {pointOf(edge.curve.back()), pointOf(edge.curve.front())}) {
            if (const double apart = QLineF(m_canvas.toView(end), position).length(); apart < distance) {
                distance = apart;
                nearest = {index, end};
            }
        }
    }
    return nearest && m_isAllowed() ? nearest : std::nullopt;
}

ValueId EdgeDrag::tensorOf(std::size_t box) const
{
    const Scene& scene = *m_canvas.scene();
    if (box == Scene::noBox || scene.boxes[box].part != scene.boxes[scene.edges[m_grip.value().edge].to].part)
        return noValue;
    const Graph& graph = scene.graphOf(box);
    const Target& target = scene.boxes[box].target;
    if (scene.boxes[box].role == SceneBox::Role::Op)
        return graph.node(target.node).outputs.empty() ? noValue : graph.output(target.node);
    return scene.boxes[box].role == SceneBox::Role::Input ? target.value : noValue;
}

std::size_t EdgeDrag::boxAt(const QPointF& position) const
{
    const auto boxes = m_canvas.scene()->boxIndex.within({m_canvas.toScene(position), QSizeF(1, 1)});
    return boxes.empty() ? Scene::noBox : boxes.front();
}

std::vector<std::size_t> EdgeDrag::litBoxes() const
{
    if (!m_isDragging)
        return {};
    const Scene& scene = *m_canvas.scene();
    const SceneEdge& edge = scene.edges[m_grip.value().edge];
    const Graph& graph = scene.graphOf(edge.to);
    const Value& old = graph.value(edge.value);
    std::vector<std::size_t> boxes = scene.boxIndex.within(m_canvas.visibleArea());
    std::erase_if(boxes, [&](std::size_t box) {
        const ValueId id = tensorOf(box);
        if (id == noValue || id == edge.value || m_downstream.contains(graph.producer(id)))
            return true;
        const Value& value = graph.value(id);
        return value.type.shape != old.type.shape ||
               !(sameEncoding(value, old) || (holdsRealNumbers(value) && holdsRealNumbers(old)));
    });
    return boxes;
}

bool EdgeDrag::move(const QMouseEvent& event)
{
    m_pointer = event.position();
    if (!m_pressed) {
        const auto grip = event.buttons() == Qt::NoButton ? gripAt(m_pointer) : std::nullopt;
        if (std::exchange(m_grip, grip) != grip)
            update();
    } else if (!m_isDragging && (m_pointer - *m_pressed).manhattanLength() >= QApplication::startDragDistance()) {
        const Scene& scene = *m_canvas.scene();
        const std::size_t box = scene.edges[m_grip.value().edge].to;
        const NodeId reader = scene.boxes[box].target.node;
        m_isDragging = true;
        if (reader != noNode) {
            m_downstream = reachOf(scene.graphOf(box), scene.graphOf(box).node(reader).outputs, Direction::Downstream);
            m_downstream.insert(reader);
        }
    }
    setGeometry(m_canvas.rect());
    setVisible(m_grip.has_value());
    if (!m_grip)
        return false;
    m_canvas.setCursor(m_isDragging ? Qt::ClosedHandCursor : Qt::OpenHandCursor);
    update();
    return true;
}

void EdgeDrag::drop()
{
    const auto scene = m_canvas.scene();
    const SceneEdge& edge = scene->edges[m_grip.value().edge];
    const ValueId chosen = m_isDragging ? tensorOf(boxAt(m_pointer)) : noValue;
    const bool wasClick = !m_isDragging;
    stop();
    if (wasClick)
        m_canvas.pick({.value = edge.value, .body = scene->boxes[edge.to].target.body});
    else if (chosen != noValue && chosen != edge.value)
        Q_EMIT rewired(scene->locationOf(scene->boxes[edge.to].target), edge.value, chosen);
}

void EdgeDrag::stop()
{
    m_grip.reset();
    m_pressed.reset();
    m_isDragging = false;
    m_downstream.clear();
    m_canvas.unsetCursor();
    hide();
}

bool EdgeDrag::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const auto* mouse = dynamic_cast<const QMouseEvent*>(event);
    if (event->type() == QEvent::MouseMove)
        return move(*mouse);
    if (event->type() == QEvent::MouseButtonPress && mouse->button() == Qt::LeftButton &&
        mouse->modifiers() == Qt::NoModifier) {
        m_grip = gripAt(mouse->position());
        m_pressed = m_grip ? std::optional(mouse->position()) : std::nullopt;
        return m_pressed.has_value();
    }
    const bool isEscape =
        event->type() == QEvent::KeyPress && static_cast<const QKeyEvent*>(event)->key() == Qt::Key_Escape;
    if (!m_pressed || (!isEscape && event->type() != QEvent::MouseButtonRelease))
        return false;
    isEscape ? stop() : drop();
    return true;
}

void EdgeDrag::paintEvent(QPaintEvent* /*event*/)
{
    if (!m_grip)
        return;
    const Theme& theme = currentTheme();
    const Scene& scene = *m_canvas.scene();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto frameOf = [&](std::size_t box) {
        const QRectF face = scene.boxes[box].face();
        return QRectF(m_canvas.toView(face.topLeft()), m_canvas.toView(face.bottomRight())).adjusted(-3, -3, 3, 3);
    };
    if (m_isDragging) {
        const SceneEdge& edge = scene.edges[m_grip->edge];
        const std::vector<std::size_t> lit = litBoxes();
        QPainterPath veil;
        veil.addRect(rect());
        veil.addRect(frameOf(edge.to));
        for (const std::size_t box : lit)
            veil.addRect(frameOf(box));
        painter.fillPath(veil, withAlpha(theme.canvas, 175));
        for (const std::size_t box : lit) {
            painter.setPen(QPen(theme.accent, box == boxAt(m_pointer) ? 4 : 1.5));
            painter.drawRoundedRect(frameOf(box), 8, 8);
        }
        painter.setPen(QPen(theme.accent, 2, Qt::DashLine));
        painter.drawLine(m_canvas.toView(pointOf(edge.curve.back())), m_pointer);
    }
    painter.setPen(QPen(theme.accent, 2));
    painter.setBrush(theme.canvas);
    painter.drawEllipse(m_isDragging ? m_pointer : m_canvas.toView(m_grip->point), 5, 5);
}

} // namespace graft
