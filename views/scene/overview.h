#pragma once

#include "views/scene/overlay.h"

#include <QCache>
#include <QImage>

class QPainter;

namespace graft {

/// Paints a scene from far away. It keeps tiles at each power of two, so a frame costs what its pixels cost, however
/// many ops are in view.
class Overview {
public:
    /// Up to this zoom, boxes are specks without text.
    static constexpr double largestZoom = 0.1;

    Overview();

    /// For when the scene, its marks or its highlight change.
    void clear() { m_tiles.clear(); }
    /// Like `paintScene`, but without the selection.
    void paint(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
               double zoom);

private:
    QCache<quint64, QImage> m_tiles;
    bool m_isDark = false;
    double m_pixelRatio = 1;
};

} // namespace graft
