#include "views/scene/miniature.h"

#include <cmath>

namespace graft {
namespace {

/// The pixels from the first to one past the last that an interval touches, within a count.
std::pair<int, int> pixelsTouched(double low, double high, int count)
{
    const auto limit = static_cast<double>(count);
    return {static_cast<int>(std::clamp(low, 0.0, limit)), static_cast<int>(std::clamp(high + 1, 0.0, limit))};
}

double shareOfPixel(int pixel, double low, double high)
{
    return std::min(high, pixel + 1.0) - std::max(low, static_cast<double>(pixel));
}

} // namespace

Miniature::Miniature(const QRectF& area, QImage ground)
    : m_area(area),
      m_size(ground.size()),
      m_scale(ground.width() / area.width(), ground.height() / area.height()),
      m_image(std::move(ground)),
      m_pixels(reinterpret_cast<QRgb*>(m_image.bits()))
{
}

QImage Miniature::blank(const QSize& pixels, const QColor& color)
{
    QImage image(pixels, QImage::Format_RGB32);
    image.fill(color);
    return image;
}

QPointF Miniature::toPixels(const QPointF& point) const
{
    return {(point.x() - m_area.left()) * m_scale.x(), (point.y() - m_area.top()) * m_scale.y()};
}

QRectF Miniature::toPixels(const QRectF& rect, const QSizeF& leastPixels) const
{
    QRectF sized({}, QSizeF(rect.width() * m_scale.x(), rect.height() * m_scale.y()).expandedTo(leastPixels));
    sized.moveCenter(toPixels(rect.center()));
    return sized;
}

QRectF Miniature::reach(double pixels) const
{
    const QPointF margin(pixels / m_scale.x(), pixels / m_scale.y());
    return {m_area.topLeft() - margin, m_area.bottomRight() + margin};
}

void Miniature::blend(int x, int y, QRgb color, double coverage)
{
    if (x < 0 || y < 0 || x >= m_size.width() || y >= m_size.height())
        return;
    const auto share = static_cast<QRgb>(coverage * qAlpha(color) * (256.0 / 255));
    QRgb& pixel = m_pixels[static_cast<std::ptrdiff_t>(y) * m_size.width() + x];
    // Red and blue are far enough apart to be mixed in one product.
    const auto mixed = [&](QRgb mask) {
        return (((color & mask) * share + (pixel & mask) * (256 - share) + (0x808080 & mask)) >> 8) & mask;
    };
    pixel = 0xff000000 | mixed(0xff00ff) | mixed(0x00ff00);
}

void Miniature::fillPixels(const QRectF& rect, const QColor& color)
{
    const QRgb rgba = color.rgba();
    const auto [left, right] = pixelsTouched(rect.left(), rect.right(), m_size.width());
    const auto [top, bottom] = pixelsTouched(rect.top(), rect.bottom(), m_size.height());
    for (int y = top; y < bottom; ++y) {
        const double down = shareOfPixel(y, rect.top(), rect.bottom());
        for (int x = left; x < right && down > 0; ++x)
            blend(x, y, rgba, down * std::max(shareOfPixel(x, rect.left(), rect.right()), 0.0));
    }
}

void Miniature::add(const QRectF& rect, const QColor& color, const QSizeF& leastPixels)
{
    fillPixels(toPixels(rect, leastPixels), color);
}

/// Steps along the longer axis, and shares each step between the two pixels that the line passes between.
void Miniature::line(QPointF from, QPointF to, QRgb color)
{
    const bool isSteep = std::abs(to.y() - from.y()) > std::abs(to.x() - from.x());
    if (isSteep) {
        from = from.transposed();
        to = to.transposed();
    }
    if (from.x() > to.x())
        std::swap(from, to);
    if (from.x() == to.x())
        return;
    const QSize size = isSteep ? m_size.transposed() : m_size;
    const double slope = (to.y() - from.y()) / (to.x() - from.x());
    const auto [first, end] = pixelsTouched(from.x(), to.x(), size.width());
    for (int along = first; along < end; ++along) {
        const double length = shareOfPixel(along, from.x(), to.x());
        const double across = from.y() + slope * (std::clamp(along + 0.5, from.x(), to.x()) - from.x()) + 0.5;
        if (length <= 0 || across < 0 || across > size.height() + 1)
            continue;
        const auto second = static_cast<int>(across);
        for (const auto& [pixel, share] :
             {std::pair(second - 1, 1 - (across - second)), std::pair(second, across - second)})
            blend(isSteep ? pixel : along, isSteep ? along : pixel, color, length * share);
    }
}

void Miniature::addCurve(const layout::Curve& curve, QRgb color)
{
    constexpr double pixelsPerChord = 4;
    constexpr double mostChords = 16;
    if (!curve.empty() && std::abs(curve.back().y - curve.front().y) * m_scale.y() < 1)
        return line(toPixels(pointOf(curve.front())), toPixels(pointOf(curve.back())), color);
    for (std::size_t at = 0; at + 3 < curve.size(); at += 3) {
        QPointF last = toPixels(pointOf(curve[at]));
        const QPointF end = toPixels(pointOf(curve[at + 3]));
        // A piece that stays within a row or a column of pixels is as good as straight.
        const double bend = std::min(std::abs(end.x() - last.x()), std::abs(end.y() - last.y()));
        const int chords =
            bend < 1 ? 1 : static_cast<int>(std::min(1 + (end - last).manhattanLength() / pixelsPerChord, mostChords));
        for (int chord = 1; chord < chords; ++chord) {
            const QPointF next =
                toPixels(pointOf(layout::pointOnPiece(curve, at, static_cast<double>(chord) / chords)));
            line(std::exchange(last, next), next, color);
        }
        line(last, end, color);
    }
}

void Miniature::addEdges(const Scene& scene, const QColor& color)
{
    const QRgb rgba = color.rgba();
    scene.edgeIndex.forEachWithin(reach(1), [&](std::size_t edge) { addCurve(scene.edges[edge].curve, rgba); });
    scene.stubIndex.forEachWithin(reach(1), [&](std::size_t stub) {
        addCurve(scene.stubs[stub].curve, rgba);
        add(scene.stubs[stub].rect, withAlpha(color, color.alpha() / 2), {0, 0});
    });
}

void Miniature::addBoxes(const Scene& scene, const BoxTints* tints, const Theme& theme, int alpha,
                         const QSizeF& leastPixels)
{
    for (const std::size_t frame : scene.frames)
        add(scene.boxes[frame].rect, withAlpha(theme.edge, 30), {0, 0});
    scene.boxIndex.forEachWithin(reach(std::max(leastPixels.width(), leastPixels.height())), [&](std::size_t index) {
        if (const SceneBox& box = scene.boxes[index]; !box.isOpen)
            add(box.rect, withAlpha(box.isEnd() ? theme.edge : boxColor(scene, index, tints, theme), alpha),
                leastPixels);
    });
}

} // namespace graft
