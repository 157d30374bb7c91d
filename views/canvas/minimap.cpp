#include "views/canvas/minimap.h"

#include "views/canvas/canvas.h"
#include "views/scene/miniature.h"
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

Minimap::Minimap(Canvas& canvas, int thickness) : m_canvas(canvas)
{
    setAccessibleName(tr("Minimap"));
    setFixedWidth(thickness);
    connect(&canvas, &Canvas::cameraMoved, this, qOverload<>(&QWidget::update));
    connect(&canvas, &Canvas::contentChanged, this, [this, thickness] {
        if (const auto& scene = m_canvas.scene(); scene && scene->options.isLeftToRight != m_isLeftToRight) {
            m_isLeftToRight = !m_isLeftToRight;
            setMinimumSize(upright().mapRect(QRect(0, 0, thickness, 0)).size());
            setMaximumSize(m_isLeftToRight ? QSize(QWIDGETSIZE_MAX, thickness) : QSize(thickness, QWIDGETSIZE_MAX));
        }
        m_picture = {};
        if (m_scene != m_canvas.scene() || m_tints != m_canvas.overlay().tints) {
            m_graph = {};
            m_scene.reset();
            m_tints.reset();
        }
        update();
    });
}

QTransform Minimap::upright() const
{
    return m_isLeftToRight ? QTransform(0, 1, 1, 0, 0, 0) : QTransform();
}

QTransform Minimap::sceneToMap() const
{
    constexpr double largestScale = 0.25;
    const QRectF bounds = upright().mapRect(m_canvas.scene()->bounds);
    const QRectF strip = upright().mapRect(QRectF(rect()));
    const double room = strip.width() - laneWidth;
    const double down = std::min(largestScale, (strip.height() - 2 * mapMargin) / std::max(bounds.height(), 1.0));
    const double across = std::min(std::max(down, 0.1), (room - 2 * mapMargin) / std::max(bounds.width(), 1.0));
    return upright() *
           QTransform::fromTranslate(room / 2, mapMargin)
               .scale(across, down)
               .translate(-bounds.center().x(), -bounds.top()) *
           upright();
}

QRectF Minimap::areaShown() const
{
    return (m_canvas.scene() ? sceneToMap().inverted() : QTransform()).mapRect(QRectF(rect()));
}

void Minimap::drawGraph()
{
    const Theme& theme = currentTheme();
    const double ratio = devicePixelRatio();
    m_pictureIsDark = theme.isDark;
    m_scene = m_canvas.scene();
    m_tints = m_canvas.overlay().tints;
    Miniature map(areaShown(), Miniature::blank(size() * ratio, theme.panel));
    map.fillPixels(upright().mapRect(QRectF(0, 0, ratio, std::max(width(), height()) * ratio)), theme.border);
    if (m_scene) {
        map.addEdges(*m_scene, withAlpha(theme.edge, 90));
        map.addBoxes(*m_scene, m_tints.get(), theme, theme.isDark ? 220 : 170, QSizeF(2, 0.8) * ratio);
    }
    m_graph = std::move(map).finish();
    m_picture = {};
}

void Minimap::drawMarks()
{
    m_picture = m_graph;
    if (!m_scene)
        return;
    const Theme& theme = currentTheme();
    const Overlay& overlay = m_canvas.overlay();
    const double ratio = devicePixelRatio();
    const double thickness = ratio * (m_isLeftToRight ? height() : width());
    Miniature map(areaShown(), m_graph);
    const auto pixelsOf = [&](std::size_t box) {
        return map.toPixels(m_scene->boxes[box].face(), QSizeF(3, 3) * ratio);
    };
    const auto fillBeside = [&](std::size_t box, double left, double width, const QColor& color) {
        const QRectF rect = upright().mapRect(pixelsOf(box));
        map.fillPixels(upright().mapRect(QRectF(left, rect.top(), width, rect.height())), color);
    };
    // What Find has found, or a highlight, would be lost among the marks.
    const Marks none;
    for (const auto& [box, marks] : overlay.tints || !overlay.found.empty() ? none : overlay.marks) {
        if (!marks.front().isDot && marks.front().inside == 0)
            map.fillPixels(pixelsOf(box), marks.front().color(theme));
        const double share = ratio * laneWidth / static_cast<double>(marks.size());
        for (double left = thickness - ratio * laneWidth; const Mark& mark : marks)
            fillBeside(box, std::exchange(left, left + share), share, mark.color(theme));
    }
    for (const std::size_t box : overlay.found)
        fillBeside(box, thickness - 2 * ratio * laneWidth, 2 * ratio * laneWidth, foundColor());
    m_picture = std::move(map).finish();
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = currentTheme();
    if (m_graph.size() != size() * devicePixelRatio() || m_pictureIsDark != theme.isDark)
        drawGraph();
    if (m_picture.isNull())
        drawMarks();
    QPainter painter(this);
    painter.drawImage(rect(), m_picture);
    if (!m_canvas.scene())
        return;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.accent, 1.2));
    painter.setBrush(withAlpha(theme.accent, 28));
    const QRectF window = atLeast(sceneToMap().mapRect(m_canvas.visibleArea()), 6, 6);
    painter.drawRoundedRect(
        window & upright().mapRect(upright().mapRect(QRectF(rect())).adjusted(2.5, 1.5, -laneWidth - 1.5, -1.5)), 2, 2);
}

void Minimap::mousePressEvent(QMouseEvent* event)
{
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_canvas.scene())
        return;
    QPointF point = upright().map(sceneToMap().inverted().map(event->position()));
    // The strip is too narrow to aim well, so the view goes to the nearest box at that height.
    const Scene& scene = *m_canvas.scene();
    const QRectF visible = upright().mapRect(m_canvas.visibleArea());
    const QRectF bounds = upright().mapRect(scene.bounds);
    const QRectF band(bounds.left(), point.y() - visible.height() / 2, bounds.width(), visible.height());
    QRectF span;
    for (const std::size_t box : scene.boxIndex.within(upright().mapRect(band)))
        span |= upright().mapRect(scene.boxes[box].rect);
    const double play = std::max(0.0, (span.width() - visible.width()) / 2 + 40);
    if (!span.isNull())
        point.setX(std::clamp(point.x(), span.center().x() - play, span.center().x() + play));
    m_canvas.moveCamera({upright().map(point), m_canvas.camera().zoom}, Canvas::Motion::Jump);
}

void Minimap::wheelEvent(QWheelEvent* event)
{
    QCoreApplication::sendEvent(&m_canvas, event);
}

} // namespace graft
