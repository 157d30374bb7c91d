#pragma once

#include "views/scene/overlay.h"

#include <QImage>

namespace graft {

/// A picture of a scene whose boxes are a few pixels or less. It blends straight into the pixels, since QPainter
/// takes microseconds for a shape of any size.
class Miniature {
public:
    /// Shows `area`, in scene coordinates, over a `blank` image or a finished one. Each axis may have its own scale.
    Miniature(const QRectF& area, QImage ground);
    static QImage blank(const QSize& pixels, const QColor& color);

    /// A line of one pixel for each edge and stub.
    void addEdges(const Scene& scene, const QColor& color);
    void addBoxes(const Scene& scene, const BoxTints* tints, const Theme& theme, int alpha, const QSizeF& leastPixels);
    /// A rectangle of the scene, grown where it would be too small to see.
    void add(const QRectF& rect, const QColor& color, const QSizeF& leastPixels);
    void fillPixels(const QRectF& rect, const QColor& color);
    QRectF toPixels(const QRectF& rect, const QSizeF& leastPixels) const;
    /// The part of the scene whose shapes may show, if they grow by some pixels.
    QRectF reach(double pixels) const;

    QImage finish() && { return std::move(m_image); }

private:
    QPointF toPixels(const QPointF& point) const;
    void addCurve(const layout::Curve& curve, QRgb color);
    void line(QPointF from, QPointF to, QRgb color);
    void blend(int x, int y, QRgb color, double coverage);

    QRectF m_area;
    QSize m_size;
    QPointF m_scale;
    QImage m_image;
    QRgb* m_pixels;
};

} // namespace graft
