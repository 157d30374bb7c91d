#include "views/scene/svg_surface.h"

#include <fmt/compile.h>

#include <cmath>

namespace graft {

SvgSurface::SvgSurface(const QSize& size)
{
    fmt::format_to(std::back_inserter(m_text), R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" fill="none" font-family="Inter, sans-serif" xml:space="preserve">
<title>Model graph</title>
<desc>Drawn by Graft</desc>
)",
                   size.width(), size.height());
}

/// To a tenth of a pixel.
void SvgSurface::addNumber(double number)
{
    const long long tenths = std::llround(std::abs(number) * 10);
    add(number < 0 ? "-" : "");
    const fmt::format_int whole(tenths / 10);
    add({whole.data(), whole.size()});
    if (tenths % 10 != 0)
        m_text.append(std::array{'.', static_cast<char>('0' + tenths % 10)});
}

void SvgSurface::addAttribute(std::string_view name, double number)
{
    fmt::format_to(fmt::appender(m_text), FMT_COMPILE(" {}=\""), name);
    addNumber(number);
    add("\"");
}

void SvgSurface::addColor(std::string_view name, const QColor& color)
{
    fmt::format_to(fmt::appender(m_text), FMT_COMPILE(" {}=\"#{:06x}\""), name, color.rgb() & RGB_MASK);
    if (const double opacity = color.alphaF() * m_opacity; opacity < 1)
        fmt::format_to(fmt::appender(m_text), FMT_COMPILE(" {}-opacity=\"0.{:02}\""), name,
                       static_cast<int>(100 * opacity));
}

void SvgSurface::cutPiece()
{
    m_pieces.push_back(Buffer::ofText({m_text.data(), m_text.size()}));
    m_text.clear();
}

void SvgSurface::endElement(const QColor& fill, const QPen& pen)
{
    constexpr std::size_t longestPiece = 1 << 20;
    if (fill.isValid())
        addColor("fill", fill);
    if (pen.style() != Qt::NoPen) {
        addColor("stroke", pen.color());
        addAttribute("stroke-width", pen.widthF());
        if (pen.style() != Qt::SolidLine)
            add(pen.style() == Qt::DotLine ? R"( stroke-dasharray="1.5 3")" : R"( stroke-dasharray="5 2.5")");
    }
    add("/>\n");
    if (m_text.size() > longestPiece)
        cutPiece();
}

void SvgSurface::rectangle(const QRectF& rect, double radius, const QColor& fill, const QPen& pen)
{
    add("<rect");
    addAttribute("x", rect.x() + m_offset.x());
    addAttribute("y", rect.y() + m_offset.y());
    addAttribute("width", rect.width());
    addAttribute("height", rect.height());
    addAttribute("rx", radius);
    endElement(fill, pen);
}

void SvgSurface::path(const QPainterPath& path, const QColor& fill, const QPen& pen)
{
    // By Qt's kinds of element: a move, a line, the start of a curve, and the rest of one.
    constexpr std::string_view commands = "MLC ";
    add("<path d=\"");
    for (int index = 0; index < path.elementCount(); ++index) {
        const QPainterPath::Element element = path.elementAt(index);
        add(commands.substr(element.type, 1));
        addNumber(element.x + m_offset.x());
        add(" ");
        addNumber(element.y + m_offset.y());
    }
    add("\"");
    endElement(fill, pen);
}

void SvgSurface::text(const QString& text, const QPointF& place, Anchor anchor, const QFont& font, const QColor& color)
{
    if (text.isEmpty())
        return;
    add("<text");
    addAttribute("x", place.x() + m_offset.x());
    addAttribute("y", place.y() + m_offset.y());
    addAttribute("font-size", font.pixelSize());
    if (font.weight() != QFont::Normal)
        addAttribute("font-weight", font.weight());
    addColor("fill", color);
    add(anchor == Anchor::Middle ? R"( text-anchor="middle")" : "");
    add(font.strikeOut() ? R"( text-decoration="line-through">)" : ">");
    add(text.toHtmlEscaped().toStdString());
    add("</text>\n");
}

std::vector<Buffer> SvgSurface::finish() &&
{
    add("</svg>\n");
    cutPiece();
    return std::move(m_pieces);
}

} // namespace graft
