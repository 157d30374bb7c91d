#pragma once

#include "views/scene/overlay.h"

class QPainter;

namespace graft {

class Surface;

/// Paints the part of a scene inside `area`, in scene coordinates. The smaller `zoom` is, the less detail it gets.
void paintScene(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
                double zoom);
void paintScene(Surface& surface, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
                double zoom);

/// Tags are painted from this zoom on.
inline constexpr double smallestForTitles = 0.3;

/// Only the emphasis on what is selected or hovered.
void paintSelection(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, double zoom);

} // namespace graft
