#include "views/scene/surface.h"

#include <QFontMetricsF>

namespace graft {

void PainterSurface::choose(const QColor& fill, const QPen& pen)
{
    m_painter.setPen(pen);
    m_painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
}

void PainterSurface::rectangle(const QRectF& rect, double radius, const QColor& fill, const QPen& pen)
{
    choose(fill, pen);
    m_painter.drawRoundedRect(rect, radius, radius);
}

void PainterSurface::path(const QPainterPath& path, const QColor& fill, const QPen& pen)
{
    choose(fill, pen);
    m_painter.drawPath(path);
}

void PainterSurface::text(const QString& text, const QPointF& place, Anchor anchor, const QFont& font,
                          const QColor& color)
{
    m_painter.setFont(font);
    m_painter.setPen(color);
    m_painter.drawText(
        place - QPointF(anchor == Anchor::Middle ? QFontMetricsF(font).horizontalAdvance(text) / 2 : 0, 0), text);
}

} // namespace graft
