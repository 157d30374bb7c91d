#include "views/scene/overview.h"

#include "views/scene/miniature.h"

#include <QPainter>

#include <cmath>

namespace graft {
namespace {

constexpr int tileSide = 256;
constexpr qsizetype mostBytesOfTiles = qsizetype{192} << 20;
/// In pixels at a ratio of one. A tile is shown at between half and all of its size.
constexpr double markMargin = 2.5;
constexpr double chosenMargin = 6;

void addMarks(Miniature& tile, const Scene& scene, const Marks& marks, const Theme& theme, double pixelRatio)
{
    scene.boxIndex.forEachWithin(tile.reach(chosenMargin * pixelRatio), [&](std::size_t box) {
        const auto found = marks.find(box);
        if (found == marks.end())
            return;
        for (const Mark& mark : found->second) {
            const double margin = (mark.isChosen ? chosenMargin : markMargin) * pixelRatio;
            if (!mark.isDot)
                tile.fillPixels(
                    tile.toPixels(scene.boxes[box].face(), {0, 0}).adjusted(-margin, -margin, margin, margin),
                    mark.color(theme));
        }
    });
}

QImage tileOf(const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area, const QSize& pixels,
              double pixelRatio)
{
    Miniature tile(area, Miniature::blank(pixels, theme.canvas));
    tile.addEdges(scene, theme.edge);
    const BoxTints* tints = overlay.tints.get();
    if (!tints)
        addMarks(tile, scene, overlay.marks, theme, pixelRatio);
    for (const std::size_t box : overlay.found)
        tile.add(scene.boxes[box].face(), foundColor(), QSizeF(12, 8) * pixelRatio);
    tile.addBoxes(scene, tints, theme, 255, QSizeF(1.5, 1) * pixelRatio);
    return std::move(tile).finish();
}

} // namespace

Overview::Overview() : m_tiles(mostBytesOfTiles) {}

void Overview::paint(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme,
                     const QRectF& area, double zoom)
{
    const double pixelRatio = painter.device()->devicePixelRatio();
    if (m_isDark != theme.isDark || m_pixelRatio != pixelRatio)
        clear();
    m_isDark = theme.isDark;
    m_pixelRatio = pixelRatio;

    const int halvings = std::max(0, static_cast<int>(-std::log2(zoom * pixelRatio)));
    const double unitsPerPixel = std::ldexp(1.0, halvings);
    const double margin = (chosenMargin + 1) * pixelRatio * unitsPerPixel;
    const QRectF whole = scene.bounds.adjusted(-margin, -margin, margin, margin);
    const auto pixelsOf = [&](const QRectF& rect) {
        return QRectF((rect.topLeft() - whole.topLeft()) / unitsPerPixel, rect.size() / unitsPerPixel).toAlignedRect();
    };
    if (!whole.intersects(area))
        return;
    const QRect wanted = pixelsOf(whole & area) & pixelsOf(whole);

    painter.save();
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    for (int row = wanted.top() / tileSide; row <= wanted.bottom() / tileSide; ++row) {
        for (int column = wanted.left() / tileSide; column <= wanted.right() / tileSide; ++column) {
            const QRect pixels = QRect(column * tileSide, row * tileSide, tileSide, tileSide) & pixelsOf(whole);
            const QRectF place(whole.topLeft() + QPointF(pixels.topLeft()) * unitsPerPixel,
                               QSizeF(pixels.size()) * unitsPerPixel);
            const quint64 key =
                static_cast<quint64>(halvings) << 56 | static_cast<quint64>(row) << 28 | static_cast<quint64>(column);
            const QImage* kept = m_tiles.object(key);
            const QImage tile = kept ? *kept : tileOf(scene, overlay, theme, place, pixels.size(), pixelRatio);
            if (!kept)
                m_tiles.insert(key, new QImage(tile), tile.sizeInBytes());
            painter.drawImage(place, tile);
        }
    }
    painter.restore();
}

} // namespace graft
