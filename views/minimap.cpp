#include "views/minimap.h"

#include "views/canvas.h"
#include "views/style.h"

#include <QCoreApplication>
#include <QMouseEvent>
#include <QPainter>

namespace graft {
namespace {

constexpr double mapMargin = 8;
/// A lane at the right edge shows the marks, which a dense graph would hide.
constexpr double laneWidth = 7;

QRectF atLeast(const QRectF& rect, double width, double height)
{
    QRectF sized({}, rect.size().expandedTo({width, height}));
    sized.moveCenter(rect.center());
    return sized;
}

} // namespace

Minimap::Minimap(Canvas& canvas, int width) : m_canvas(canvas)
{
    setAccessibleName(tr("Minimap"));
    setFixedWidth(width);
    connect(&canvas, &Canvas::cameraMoved, this, qOverload<>(&QWidget::update));
    connect(&canvas, &Canvas::contentChanged, this, [this] {
        m_picture = {};
        update();
    });
}

QTransform Minimap::sceneToMap() const
{
    constexpr double largestScale = 0.25;
    const QRectF& bounds = m_canvas.scene()->bounds;
    const double room = width() - laneWidth;
    const double down = std::min(largestScale, (height() - 2 * mapMargin) / std::max(bounds.height(), 1.0));
    const double across = std::min(std::max(down, 0.1), (room - 2 * mapMargin) / std::max(bounds.width(), 1.0));
    return QTransform::fromTranslate(room / 2, mapMargin)
        .scale(across, down)
        .translate(-bounds.center().x(), -bounds.top());
}

void Minimap::redraw()
{
    const Theme& theme = currentTheme();
    m_pictureIsDark = theme.isDark;
    m_picture = QPixmap(size() * devicePixelRatio());
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_picture.fill(theme.panel);
    QPainter painter(&m_picture);
    painter.fillRect(0, 0, 1, height(), theme.border);
    const Scene* scene = m_canvas.scene().get();
    if (!scene)
        return;
    const QTransform transform = sceneToMap();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(withAlpha(theme.edge, 90), 0));
    for (const SceneEdge& edge : scene->edges)
        painter.drawPath(transform.map(edge.path));
    const Tints* tints = m_canvas.overlay().tintsFor(*scene);
    for (const SceneBox& box : scene->boxes) {
        const QColor color = box.role == SceneBox::Role::Op ? boxColor(box, tints, theme) : theme.edge;
        painter.fillRect(atLeast(transform.mapRect(box.rect), 2, 0.8), withAlpha(color, theme.isDark ? 220 : 170));
    }
    if (tints)
        return;
    for (const auto& [box, marks] : m_canvas.overlay().marks) {
        const QRectF rect = atLeast(transform.mapRect(scene->boxes[box].rect), 4, 2.5);
        if (!marks.front().isDot)
            painter.fillRect(rect, marks.front().color(theme));
        const double share = laneWidth / static_cast<double>(marks.size());
        for (double left = width() - laneWidth; const Mark& mark : marks) {
            painter.fillRect(QRectF(left, rect.top(), share, rect.height()), mark.color(theme));
            left += share;
        }
    }
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = currentTheme();
    if (m_picture.size() != size() * devicePixelRatio() || m_pictureIsDark != theme.isDark)
        redraw();
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    if (!m_canvas.scene())
        return;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.accent, 1.2));
    painter.setBrush(withAlpha(theme.accent, 28));
    const QRectF window = atLeast(sceneToMap().mapRect(m_canvas.visibleArea()), 6, 6);
    painter.drawRoundedRect(window & QRectF(rect()).adjusted(2.5, 1.5, -laneWidth - 1.5, -1.5), 2, 2);
}

void Minimap::mousePressEvent(QMouseEvent* event)
{
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_canvas.scene())
        return;
    QPointF point = sceneToMap().inverted().map(event->position());
    // The strip is too narrow to aim well, so the view goes to the nearest box at that height.
    const Scene& scene = *m_canvas.scene();
    const QRectF visible = m_canvas.visibleArea();
    const auto boxes = scene.boxIndex.within(
        {scene.bounds.left(), point.y() - visible.height() / 2, scene.bounds.width(), visible.height()});
    QRectF span;
    for (const std::size_t box : boxes)
        span |= scene.boxes[box].rect;
    const double play = std::max(0.0, (span.width() - visible.width()) / 2 + 40);
    if (!span.isNull())
        point.setX(std::clamp(point.x(), span.center().x() - play, span.center().x() + play));
    m_canvas.moveCamera({point, m_canvas.camera().zoom}, Canvas::Motion::Jump);
}

void Minimap::wheelEvent(QWheelEvent* event)
{
    QCoreApplication::sendEvent(&m_canvas, event);
}

} // namespace graft
