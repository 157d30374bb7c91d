#pragma once

#include <QPainter>
#include <QPainterPath>

namespace graft {

/// The few marks that a scene is made of. An invalid colour fills nothing.
class Surface {
public:
    enum class Anchor : std::uint8_t { Start, Middle };

    virtual ~Surface() = default;

    virtual void rectangle(const QRectF& rect, double radius, const QColor& fill, const QPen& pen) = 0;
    virtual void path(const QPainterPath& path, const QColor& fill, const QPen& pen) = 0;
    /// `place` is on the baseline.
    virtual void text(const QString& text, const QPointF& place, Anchor anchor, const QFont& font,
                      const QColor& color) = 0;

    virtual double opacity() const = 0;
    virtual void setOpacity(double opacity) = 0;
    virtual void translate(const QPointF& offset) = 0;
    virtual void setAntialiased(bool) {}
};

class PainterSurface final : public Surface {
public:
    explicit PainterSurface(QPainter& painter) : m_painter(painter) {}

    void rectangle(const QRectF& rect, double radius, const QColor& fill, const QPen& pen) override;
    void path(const QPainterPath& path, const QColor& fill, const QPen& pen) override;
    void text(const QString& text, const QPointF& place, Anchor anchor, const QFont& font,
              const QColor& color) override;

    double opacity() const override { return m_painter.opacity(); }
    void setOpacity(double opacity) override { m_painter.setOpacity(opacity); }
    void translate(const QPointF& offset) override { m_painter.translate(offset); }
    void setAntialiased(bool isOn) override { m_painter.setRenderHint(QPainter::Antialiasing, isOn); }

private:
    void choose(const QColor& fill, const QPen& pen);

    QPainter& m_painter;
};

} // namespace graft
