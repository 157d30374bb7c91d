#pragma once

#include "core/graph/buffer.h"
#include "views/scene/surface.h"

#include <fmt/format.h>

namespace graft {

/// Writes one short element for each mark. QSvgGenerator repeats its whole state for each, and shapes every text.
class SvgSurface final : public Surface {
public:
    explicit SvgSurface(const QSize& size);

    void rectangle(const QRectF& rect, double radius, const QColor& fill, const QPen& pen) override;
    void path(const QPainterPath& path, const QColor& fill, const QPen& pen) override;
    void text(const QString& text, const QPointF& place, Anchor anchor, const QFont& font,
              const QColor& color) override;

    double opacity() const override { return m_opacity; }
    void setOpacity(double opacity) override { m_opacity = opacity; }
    void translate(const QPointF& offset) override { m_offset += offset; }

    /// The file, in order.
    std::vector<Buffer> finish() &&;

private:
    void add(std::string_view text) { m_text.append(text); }
    void addNumber(double number);
    void addAttribute(std::string_view name, double number);
    void addColor(std::string_view name, const QColor& color);
    void endElement(const QColor& fill, const QPen& pen);
    void cutPiece();

    std::vector<Buffer> m_pieces;
    fmt::memory_buffer m_text;
    QPointF m_offset;
    double m_opacity = 1;
};

} // namespace graft
