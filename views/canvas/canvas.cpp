#include "views/canvas/canvas.h"

#include "core/graph/lists.h"
#include "views/scene/painter.h"
#include "views/style.h"

#include <QPainter>
#include <QResizeEvent>

#include <cmath>

namespace graft {
namespace {

constexpr double largestZoom = 4;
constexpr double fitMargin = 32;

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent)
{
    setAccessibleName(tr("Graph"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    connect(this, &Canvas::sceneChanged, this, &Canvas::contentChanged);
    connect(this, &Canvas::contentChanged, this, [this] { m_overview.clear(); });
    for (const auto& [animation, milliseconds] : {std::pair(&m_glide, 170), std::pair(&m_morphing, 320)}) {
        animation->setStartValue(0.0);
        animation->setEndValue(1.0);
        animation->setDuration(milliseconds);
        animation->setEasingCurve(QEasingCurve::OutCubic);
    }
    connect(&m_morphing, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
        m_morph.progress = value.toDouble();
        update();
    });
    connect(&m_morphing, &QVariantAnimation::finished, this, [this] {
        const auto next = m_afterMorph;
        endMorph();
        if (next)
            next();
    });
    connect(&m_glide, &QVariantAnimation::valueChanged, this, [this](const QVariant& value) {
        // Blending the size of a pixel, not the zoom, keeps the point under the cursor still all the way.
        const double t = value.toDouble();
        setCamera({m_glideFrom.center * (1 - t) + m_glideTo.center * t,
                   1 / ((1 - t) / m_glideFrom.zoom + t / m_glideTo.zoom)});
    });
}

QRectF Canvas::visibleArea() const
{
    return {toScene({0, 0}), toScene(QPointF(width(), height()))};
}

QPointF Canvas::toView(const QPointF& point) const
{
    return (point - m_camera.center) * m_camera.zoom + QRectF(rect()).center();
}

QPointF Canvas::toScene(const QPointF& position) const
{
    return (position - QRectF(rect()).center()) / m_camera.zoom + m_camera.center;
}

void Canvas::endMorph()
{
    m_morphing.stop();
    m_morph = {};
    m_afterMorph = nullptr;
    update();
}

void Canvas::openScene(std::shared_ptr<const Scene> scene)
{
    endMorph();
    m_scene = std::move(scene);
    m_overlay = {};
    Q_EMIT sceneChanged();
    if (m_scene->boxes.empty())
        return showMessage(tr("This subgraph is empty."));
    if (m_scene->folding.isFolded && fittingZoom() >= smallestForTitles)
        return fit(Motion::Jump);
    // Here y runs along the graph, whichever way that is.
    const auto upright = [&](const QRectF& rect) {
        return isLeftToRight() ? QRectF(rect.topLeft().transposed(), rect.size().transposed()) : rect;
    };
    const QRectF bounds = upright(m_scene->bounds);
    const QRectF view = upright(rect());
    const auto inputs = std::span(m_scene->boxes)
                            .first(std::clamp<std::size_t>(m_scene->graph->inputs().size(), 1, m_scene->boxes.size()));
    const QRectF start = upright(
        std::ranges::min_element(inputs, {}, [&](const SceneBox& box) { return upright(box.rect).top(); })->rect);
    const QPointF center(bounds.width() < view.width() - 2 * fitMargin ? bounds.center().x() : start.center().x(),
                         bounds.height() < view.height() - 2 * fitMargin ? bounds.center().y()
                                                                         : start.top() - fitMargin + view.height() / 2);
    moveCamera({isLeftToRight() ? center.transposed() : center}, Motion::Jump);
}

void Canvas::changeScene(std::shared_ptr<const Scene> scene, const Target& anchor)
{
    if (!m_scene)
        return openScene(std::move(scene));
    if (m_scene == scene)
        return;
    endMorph();
    const QPointF seen = m_camera.center;
    Camera camera = destination();
    const std::size_t was = m_scene->boxOf(anchor);
    if (const std::size_t now = scene->boxOf(anchor); was != Scene::noBox && now != Scene::noBox) {
        const auto startOf = [&](const QRectF& rect) {
            return isLeftToRight() ? QPointF(rect.left(), rect.center().y()) : QPointF(rect.center().x(), rect.top());
        };
        camera.center += startOf(scene->boxes[now].rect) - startOf(m_scene->boxes[was].rect);
    } else {
        // Ops that come or go near the start must not push the input out of sight.
        const QPointF input = m_scene->boxes.empty() ? camera.center : m_scene->boxes.front().rect.center();
        camera.center += displacement(*m_scene, *scene, visibleArea().contains(input) ? input : camera.center, false);
    }
    auto old = std::exchange(m_scene, std::move(scene));
    m_overlay = {.selected = m_overlay.selected};
    Q_EMIT sceneChanged();
    moveCamera(camera, Motion::Jump);
    if (!isVisible() || m_camera.zoom < Overview::largestZoom)
        return;
    m_morph = {std::move(old), m_camera.center - seen};
    m_morphing.start();
}

void Canvas::showMessage(const QString& message)
{
    endMorph();
    m_glide.stop();
    m_scene.reset();
    m_overlay = {};
    m_message = message;
    Q_EMIT sceneChanged();
    update();
}

void Canvas::setHighlight(std::shared_ptr<const Highlight> highlight)
{
    if (std::exchange(m_highlight, highlight) == highlight && (m_overlay.tints || !highlight))
        return;
    m_overlay.tints = BoxTints::of(m_scene, std::move(highlight));
    Q_EMIT contentChanged();
    update();
}

void Canvas::setMarks(Marks marks)
{
    m_overlay.marks = std::move(marks);
    Q_EMIT contentChanged();
    update();
}

void Canvas::setFound(std::unordered_set<std::size_t> boxes)
{
    if (std::exchange(m_overlay.found, std::move(boxes)) == m_overlay.found)
        return;
    Q_EMIT contentChanged();
    update();
}

std::vector<std::size_t> Canvas::selectedBoxes() const
{
    std::vector<std::size_t> boxes(m_overlay.picked.begin(), m_overlay.picked.end());
    if (const std::size_t box = m_scene ? m_scene->boxOf(m_overlay.selected) : Scene::noBox; box != Scene::noBox)
        boxes.push_back(box);
    sortUnique(boxes);
    return boxes;
}

void Canvas::pickAlso(const std::vector<std::size_t>& boxes)
{
    const std::vector<std::size_t> old = selectedBoxes();
    std::unordered_set<std::size_t> all(old.begin(), old.end());
    if (boxes.size() != 1 || all.erase(boxes.front()) == 0)
        all.insert(boxes.begin(), boxes.end());
    m_overlay.selected = all.empty() ? Target{} : m_scene->boxes[std::ranges::max(all)].target;
    m_overlay.picked = std::move(all);
    update();
    Q_EMIT selectionChanged();
    Q_EMIT picked(m_overlay.selected);
}

void Canvas::select(const Target& target)
{
    if (std::exchange(m_overlay.selected, target) != target)
        m_overlay.picked.clear();
    update();
    Q_EMIT selectionChanged();
}

void Canvas::toggle(const Target& target)
{
    pick(target);
    Q_EMIT toggled(target);
}

const Camera& Canvas::destination() const
{
    return isGliding() ? m_glideTo : m_camera;
}

double Canvas::fittingZoom() const
{
    const QSizeF size = m_scene->bounds.size().expandedTo({1, 1});
    const double edge = std::min(fitMargin, height() / 12.0);
    return std::min(
        {1.0, std::max(width() - 2 * edge, 1.0) / size.width(), std::max(height() - 2 * edge, 1.0) / size.height()});
}

double Canvas::boundedZoom(double zoom) const
{
    return std::clamp(zoom, std::min(fittingZoom(), 0.25), largestZoom);
}

void Canvas::moveCamera(Camera camera, Motion motion)
{
    if (!m_scene)
        return;
    // Some of the graph always stays in view.
    camera.zoom = boundedZoom(camera.zoom);
    const QPointF slack = QPointF(width(), height()) * 0.45 / camera.zoom;
    const QRectF& bounds = m_scene->bounds;
    camera.center = {std::clamp(camera.center.x(), bounds.left() - slack.x(), bounds.right() + slack.x()),
                     std::clamp(camera.center.y(), bounds.top() - slack.y(), bounds.bottom() + slack.y())};
    m_glide.stop();
    if (motion == Motion::Jump || !isVisible())
        return setCamera(camera);
    m_glideFrom = m_camera;
    m_glideTo = camera;
    m_glide.start();
}

void Canvas::setCamera(const Camera& camera)
{
    m_camera = camera;
    update();
    Q_EMIT cameraMoved();
}

void Canvas::reveal(const std::vector<std::size_t>& boxes, bool center)
{
    if (isMorphing()) {
        m_afterMorph = [=, this] { reveal(boxes, center); };
        return;
    }
    Camera camera = destination();
    if (camera.zoom < readableZoom)
        camera.zoom = 1;
    const QSizeF room = QSizeF(width() - 4 * fitMargin, height() - 4 * fitMargin).expandedTo({1, 1}) / camera.zoom;
    // Of a frame that is too large for the view, its start is shown.
    const auto seenPartOf = [&](QRectF rect) {
        const QPointF excess(std::max(rect.width() - room.width(), 0.0), std::max(rect.height() - room.height(), 0.0));
        return isLeftToRight() ? rect.adjusted(0, excess.y() / 2, -excess.x(), -excess.y() / 2)
                               : rect.adjusted(excess.x() / 2, 0, -excess.x() / 2, -excess.y());
    };
    QRectF wanted;
    for (const std::size_t box : boxes) {
        const QRectF wider = box == Scene::noBox ? wanted : wanted | seenPartOf(m_scene->boxes[box].rect);
        if (wanted.isNull() || (wider.width() <= room.width() && wider.height() <= room.height()))
            wanted = wider;
    }
    if (wanted.isNull())
        return;
    const QSizeF play =
        (center || camera.zoom != destination().zoom ? QSizeF(0, 0) : (room - wanted.size()) / 2).expandedTo({0, 0});
    const QPointF middle = wanted.center();
    camera.center = {std::clamp(camera.center.x(), middle.x() - play.width(), middle.x() + play.width()),
                     std::clamp(camera.center.y(), middle.y() - play.height(), middle.y() + play.height())};
    moveCamera(camera, Motion::Glide);
}

void Canvas::zoomBy(double factor)
{
    zoomAt(QRectF(rect()).center(), factor, Motion::Glide);
}

void Canvas::fit(Motion motion)
{
    if (m_scene)
        moveCamera({m_scene->bounds.center(), fittingZoom()}, motion);
}

void Canvas::zoomAt(const QPointF& position, double factor, Motion motion)
{
    if (!m_scene)
        return;
    const double zoom = boundedZoom(destination().zoom * factor);
    moveCamera({toScene(position) - (position - QRectF(rect()).center()) / zoom, zoom}, motion);
}

void Canvas::panBy(const QPointF& pixels, Motion motion)
{
    moveCamera({destination().center + pixels / destination().zoom, destination().zoom}, motion);
}

void Canvas::pick(const Target& target)
{
    m_overlay.picked.clear();
    select(target);
    Q_EMIT picked(target);
}

void Canvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const Theme& theme = currentTheme();
    painter.fillRect(rect(), theme.canvas);
    if (!m_scene) {
        painter.setPen(theme.muted);
        painter.drawText(rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap, m_message);
        return;
    }
    // Whole pixels keep text from shimmering as the view pans.
    const QPointF origin = toView({0, 0});
    painter.translate(std::round(origin.x()), std::round(origin.y()));
    painter.scale(m_camera.zoom, m_camera.zoom);
    if (m_camera.zoom < Overview::largestZoom) {
        m_overview.paint(painter, *m_scene, m_overlay, theme, visibleArea(), m_camera.zoom);
        paintSelection(painter, *m_scene, m_overlay, theme, m_camera.zoom);
    } else if (isMorphing()) {
        paintMorph(painter, m_morph, *m_scene, m_overlay, theme, visibleArea(), m_camera.zoom);
    } else {
        paintScene(painter, *m_scene, m_overlay, theme, visibleArea(), m_camera.zoom);
    }
    if (m_band) {
        painter.resetTransform();
        painter.setPen(theme.accent);
        painter.setBrush(withAlpha(theme.accent, 28));
        painter.drawRect(*m_band);
    }
}

void Canvas::resizeEvent(QResizeEvent* event)
{
    // The top of the view stays put, since graphs are read from there.
    if (event->oldSize().isValid())
        m_camera.center.ry() += (height() - event->oldSize().height()) / (2 * m_camera.zoom);
    // A report that opens below must not cover what it is about.
    if (const std::size_t box = m_scene ? m_scene->boxOf(m_overlay.selected) : Scene::noBox;
        box != Scene::noBox && height() < event->oldSize().height() && m_camera.zoom >= readableZoom) {
        const QRectF shown = visibleArea();
        const QRectF lost(shown.bottomLeft(),
                          QSizeF(shown.width(), (event->oldSize().height() - height()) / m_camera.zoom));
        if (lost.intersects(m_scene->boxes[box].rect))
            reveal({box}, false);
    }
    Q_EMIT resized();
}

} // namespace graft
