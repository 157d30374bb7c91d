#pragma once

#include "views/scene/surface.h"
#include "views/scene/tags.h"

namespace graft {

/// Paints a scene whole, or piece by piece for an animation.
class ScenePainter {
public:
    ScenePainter(Surface& surface, const Scene& scene, const Overlay& overlay, const Theme& theme, double zoom);

    void paint(const QRectF& area);
    void paintFrame(const QRectF& rect, double opacity);
    void paintEdges(const QRectF& area);
    void paintMovedBox(std::size_t index, const QPointF& offset, double opacity);
    void paintSelection();

private:
    /// A width that does not fade away as the view zooms out.
    double stroke(double width) const;
    const std::vector<Mark>& marksOf(std::size_t box) const;
    void write(const QString& text, double left, double middle, const QFont& font, const QColor& color,
               Surface::Anchor anchor = Surface::Anchor::Start);
    void writeCentered(const QString& text, const QRectF& rect, const QFont& font, const QColor& color);
    void shape(const QRectF& rect, double radius, const QColor& fill, const QPen& pen = Qt::NoPen);
    void paintWire(const QPainterPath& path, const QColor& color, double width, Qt::PenStyle style = Qt::SolidLine);
    void paintStub(const SceneStub& stub);
    void paintLabel(const SceneLabel& label);
    void paintEmphasis(const Target& target, const QColor& color);
    void paintRings(std::size_t index);
    void paintDots(std::size_t index);
    void paintTag(const Tag& tag);
    void paintBox(std::size_t index);
    void paintSolidBox(std::size_t index);
    void paintToggle(const SceneBox& box, const QColor& color);
    void paintFrameTitle(const SceneBox& box);
    void paintGroup(const SceneBox& box, const QColor& color, bool isTinted);
    void paintCard(const SceneBox& box, const QRectF& header, const QColor& color);
    void paintRows(const SceneBox& box, double right);

    Surface& m_surface;
    const Scene& m_scene;
    const Overlay& m_overlay;
    const Theme& m_theme;
    double m_zoom;
    const BoxTints* m_tints;
    SceneStyle m_style;
};

} // namespace graft
