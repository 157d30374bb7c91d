#pragma once

#include "views/scene/overlay.h"

class QPainter;

namespace graft {

/// A moment on the way from one scene to the next.
struct Morph {
    std::shared_ptr<const Scene> from;
    /// From its coordinates to those of the next.
    QPointF shift;
    /// From 0 to 1.
    double progress = 0;
};

/// Boxes move from their old places to their new ones, and the rest fades out or in.
void paintMorph(QPainter& painter, const Morph& morph, const Scene& scene, const Overlay& overlay, const Theme& theme,
                const QRectF& area, double zoom);

} // namespace graft
