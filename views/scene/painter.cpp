#include "views/scene/painter.h"

#include <QFontMetricsF>
#include <QPainter>

namespace graft {
namespace {

/// The zoom below which each kind of detail would be a smudge.
constexpr double smallestForRows = 0.5;
constexpr double smallestForTitles = 0.3;
constexpr double smallestForCurves = 0.1;
constexpr double ringGap = 3;
constexpr double tagHeight = 15;

QRectF grown(const QRectF& rect, double margin)
{
    return rect.adjusted(-margin, -margin, margin, margin);
}

/// A strip across the top or the bottom of a box, rounded on that side only.
QPainterPath capOf(const QRectF& strip, bool isTop)
{
    const double radius = SceneStyle::radius;
    const double rounded = isTop ? strip.top() : strip.bottom();
    const double square = isTop ? strip.bottom() : strip.top();
    const double inward = isTop ? radius : -radius;
    QPainterPath path({strip.left(), square});
    path.lineTo(strip.left(), rounded + inward);
    path.quadTo(strip.left(), rounded, strip.left() + radius, rounded);
    path.lineTo(strip.right() - radius, rounded);
    path.quadTo(strip.right(), rounded, strip.right(), rounded + inward);
    path.lineTo(strip.right(), square);
    path.closeSubpath();
    return path;
}

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, double zoom)
        : m_painter(painter),
          m_scene(scene),
          m_overlay(overlay),
          m_theme(theme),
          m_zoom(zoom),
          m_tints(overlay.tintsFor(scene))
    {
    }

    void paint(const QRectF& area)
    {
        // Tags reach well outside their boxes.
        const auto boxes = m_scene.boxIndex.within(area.adjusted(-300, -40, 300, 40));
        m_painter.setRenderHint(QPainter::Antialiasing, m_zoom >= smallestForCurves);
        for (const std::size_t edge : m_scene.edgeIndex.within(area))
            paintWire(pathOf(m_scene.edges[edge].curve), m_theme.edge, 1.1,
                      m_scene.edges[edge].isControl ? Qt::DotLine : Qt::SolidLine);
        for (const std::size_t stub : m_scene.stubIndex.within(area))
            paintStub(m_scene.stubs[stub]);
        for (const std::size_t box : boxes)
            paintRings(box);
        if (m_zoom >= smallestForRows) {
            for (const SceneLabel& label : m_scene.labelsWithin(area))
                paintLabel(label);
        }
        paintSelection();
        for (const std::size_t box : boxes)
            paintBox(box);
        if (m_zoom >= smallestForTitles) {
            for (const std::size_t box : boxes)
                m_tints ? paintTintTag(m_scene.boxes[box]) : paintTags(box);
        }
    }

    void paintSelection()
    {
        paintEmphasis(m_overlay.hovered, withAlpha(m_theme.accent, 150));
        paintEmphasis(m_overlay.selected, m_theme.accent);
    }

private:
    /// A width that does not fade away as the view zooms out.
    double stroke(double width) const { return std::max(width, 0.8 * width / m_zoom); }

    const std::vector<Mark>& marksOf(std::size_t box) const
    {
        static const std::vector<Mark> none;
        const auto found = m_overlay.marks.find(box);
        // Marks are hidden under a highlight, whose colours they would confuse.
        return found == m_overlay.marks.end() || m_tints ? none : found->second;
    }

    void write(const QString& text, double left, double middle, const QFont& font, const QColor& color)
    {
        constexpr double halfCapHeight = 0.36;
        m_painter.setFont(font);
        m_painter.setPen(color);
        m_painter.drawText(QPointF(left, middle + halfCapHeight * font.pixelSize()), text);
    }

    void writeCentered(const QString& text, const QRectF& rect, const QFont& font, const QColor& color)
    {
        write(text, rect.center().x() - QFontMetricsF(font).horizontalAdvance(text) / 2, rect.center().y(), font,
              color);
    }

    void shape(const QRectF& rect, double radius, const QBrush& brush, const QPen& pen = Qt::NoPen)
    {
        m_painter.setPen(pen);
        m_painter.setBrush(brush);
        if (m_zoom < smallestForCurves)
            m_painter.drawRect(rect);
        else
            m_painter.drawRoundedRect(rect, radius, radius);
    }

    void paintWire(const QPainterPath& path, const QColor& color, double width, Qt::PenStyle style = Qt::SolidLine)
    {
        const int last = path.elementCount() - 1;
        if (last < 3)
            return;
        // Hairlines are much quicker to paint, and far out there are many.
        const bool isHairline = m_zoom < smallestForRows && width < 1.5;
        m_painter.setPen(QPen(color, isHairline ? 0 : stroke(width), style, Qt::FlatCap));
        m_painter.setBrush(Qt::NoBrush);
        m_painter.drawPath(path);
        if (m_zoom < smallestForTitles)
            return;
        const QPointF tip = path.elementAt(last);
        QLineF shaft(tip, path.elementAt(last - 1));
        if (shaft.length() < 0.5)
            shaft.setP2(path.elementAt(last - 3));
        shaft.setLength(7);
        const QPointF side(shaft.dy() * 0.45, -shaft.dx() * 0.45);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(color);
        m_painter.drawPolygon(QPolygonF({tip, shaft.p2() + side, shaft.p2() - side}));
    }

    void paintStub(const SceneStub& stub)
    {
        paintWire(pathOf(stub.curve), m_theme.edge, 1.1, Qt::DashLine);
        shape(stub.rect, stub.rect.height() / 2, m_theme.canvas,
              QPen(m_theme.edge, m_zoom < smallestForRows ? 0 : 1, Qt::DashLine));
        if (m_zoom >= smallestForRows)
            writeCentered(stub.text, stub.rect, m_style.label, m_theme.muted);
    }

    void paintLabel(const SceneLabel& label)
    {
        shape(label.rect.adjusted(-2, 0, 2, 0), 3, withAlpha(m_theme.canvas, 215));
        const bool isSelected = label.value == m_overlay.selected.value;
        write(label.text, label.rect.left(), label.rect.center().y(), m_style.label,
              isSelected ? m_theme.accent : m_theme.muted);
    }

    void paintEmphasis(const Target& target, const QColor& color)
    {
        for (const std::size_t index : m_scene.edgesOf(target)) {
            const SceneEdge& edge = m_scene.edges[index];
            if (!edge.curve.empty()) {
                paintWire(pathOf(edge.curve), color, 1.8);
                continue;
            }
            const QRectF& from = m_scene.boxes[edge.from].rect;
            const QRectF& to = m_scene.boxes[edge.to].rect;
            const QPointF start(from.center().x(), from.bottom());
            const QPointF end(to.center().x(), to.top());
            // It bows out, so that it does not hide behind the boxes in between.
            const double bow = std::min(std::abs(end.y() - start.y()) / 3, 320.0);
            QPainterPath wire(start);
            wire.cubicTo(start + QPointF(bow, 60), end + QPointF(bow, -60), end);
            paintWire(wire, withAlpha(color, 130), 1.5);
        }
        const std::size_t index = m_scene.boxOf(target);
        if (index == Scene::noBox)
            return;
        const SceneBox& box = m_scene.boxes[index];
        if (target.node != noNode || box.target == target)
            shape(grown(box.rect, 1), radiusOf(box) + 1, Qt::NoBrush, QPen(color, stroke(3)));
    }

    static double radiusOf(const SceneBox& box)
    {
        return box.role == SceneBox::Role::Op ? SceneStyle::radius : box.rect.height() / 2;
    }

    void paintRings(std::size_t index)
    {
        const auto& marks = marksOf(index);
        for (std::size_t ring = marks.size(); ring-- > 0;) {
            const Mark& mark = marks[ring];
            if (mark.isDot)
                continue;
            const double gap = std::max(ringGap, 1.5 / m_zoom) + 2.5 * static_cast<double>(ring);
            const QColor color = mark.color(m_theme);
            const QRectF rect = grown(m_scene.boxes[index].rect, gap);
            if (mark.isChosen)
                shape(grown(rect, 6), SceneStyle::radius + gap + 6, withAlpha(color, 70));
            QPen pen(color, stroke(mark.isChosen ? 2.4 : 1.6));
            if (!mark.rule && mark.change != ChangeKind::Added)
                pen.setStyle(mark.change == ChangeKind::Removed ? Qt::DashLine : Qt::DotLine);
            shape(rect, SceneStyle::radius + gap, withAlpha(color, 50), pen);
        }
    }

    /// Above the box and beside the edge that enters it, unless another box or a label is in the way.
    QRectF placeForTags(const QRectF& box, double width) const
    {
        constexpr double besideEdge = 9;
        const double middle = box.center().x();
        std::vector<QRectF> places;
        for (const double lift : {2.0, tagHeight + 2}) {
            for (const double left : {middle - besideEdge - width, middle + besideEdge, middle - width / 2})
                places.emplace_back(left, box.top() - tagHeight - lift, width, tagHeight);
        }
        return std::ranges::min(places, {}, [&](const QRectF& place) {
            return std::pair(m_scene.boxIndex.within(place.adjusted(-ringGap, 0, ringGap, 0)).size(),
                             m_scene.labelsWithin(place).size());
        });
    }

    void paintTags(std::size_t index)
    {
        constexpr double spacing = 3;
        const QRectF& box = m_scene.boxes[index].rect;
        const auto widthOf = [&](const Mark& mark) {
            return QFontMetricsF(m_style.tag).horizontalAdvance(mark.tag()) + 12;
        };
        double total = 0;
        for (const Mark& mark : marksOf(index)) {
            total += mark.hasTag ? widthOf(mark) + spacing : 0;
            if (mark.isDot)
                shape(QRectF(box.right() - 5, box.top() + SceneStyle::headerHeight + 7, 9, 9), 4.5, mark.color(m_theme),
                      QPen(m_theme.card, 1.2));
        }
        if (total == 0)
            return;
        QRectF rect = placeForTags(box, total - spacing);
        for (const Mark& mark : marksOf(index)) {
            if (!mark.hasTag)
                continue;
            rect.setWidth(widthOf(mark));
            shape(rect, 4, mark.color(m_theme));
            writeCentered(mark.tag(), rect, m_style.tag, textOn(mark.color(m_theme)));
            rect.moveLeft(rect.right() + spacing);
        }
    }

    void paintTintTag(const SceneBox& box)
    {
        const auto tint = m_tints->find(box.target.node);
        if (tint == m_tints->end() || tint->second.tag.isEmpty())
            return;
        const QRectF rect = placeForTags(box.rect, QFontMetricsF(m_style.tag).horizontalAdvance(tint->second.tag) + 12);
        shape(rect, 4, m_theme.card, QPen(tint->second.color, 1));
        writeCentered(tint->second.tag, rect, m_style.tag, m_theme.text);
    }

    void paintBox(std::size_t index)
    {
        const SceneBox& box = m_scene.boxes[index];
        const bool isOp = box.role == SceneBox::Role::Op;
        const QColor color = isOp ? boxColor(box, m_tints, m_theme) : m_theme.card;
        const QRectF header(box.rect.topLeft(), QSizeF(box.rect.width(), SceneStyle::headerHeight));
        if (!isOp)
            shape(box.rect, radiusOf(box), color, QPen(m_theme.edge, stroke(1.2)));
        else if (m_zoom < smallestForTitles || box.rect.height() <= SceneStyle::headerHeight)
            shape(box.rect, SceneStyle::radius, color);
        else
            paintCard(box, header, color);
        if (m_zoom < smallestForTitles)
            return;
        QFont font = m_style.title;
        const auto& marks = marksOf(index);
        font.setStrikeOut(!marks.empty() && !marks.front().rule && marks.front().change == ChangeKind::Removed);
        write(box.title, header.center().x() - box.titleWidth / 2, header.center().y(), font,
              isOp ? Qt::white : m_theme.text);
    }

    void paintCard(const SceneBox& box, const QRectF& header, const QColor& color)
    {
        shape(grown(box.rect, -0.5), SceneStyle::radius, m_theme.card, QPen(withAlpha(color, 150), 1));
        m_painter.fillPath(capOf(header, true), color);
        const QRectF strip(box.rect.left(), box.rect.bottom() - SceneStyle::activationHeight, box.rect.width(),
                           SceneStyle::activationHeight);
        if (!box.activation.isEmpty())
            m_painter.fillPath(capOf(strip, false), m_tints ? color : familyColor(Family::Activation));
        if (m_zoom < smallestForRows)
            return;
        if (!box.activation.isEmpty())
            writeCentered(box.activation, strip, m_style.tag, Qt::white);
        double middle = header.bottom() + SceneStyle::rowsMargin + SceneStyle::rowHeight / 2;
        for (const SceneBox::Row& row : box.rows) {
            const bool isPointedAt =
                row.value != noValue && (row.value == m_overlay.selected.value || row.value == m_overlay.hovered.value);
            write(row.label, box.rect.left() + SceneStyle::padding, middle, m_style.row, m_theme.muted);
            write(row.text, box.rect.right() - SceneStyle::padding - row.textWidth, middle, m_style.row,
                  isPointedAt ? m_theme.accent : m_theme.text);
            middle += SceneStyle::rowHeight;
        }
    }

    QPainter& m_painter;
    const Scene& m_scene;
    const Overlay& m_overlay;
    const Theme& m_theme;
    double m_zoom;
    const Tints* m_tints;
    SceneStyle m_style;
};

} // namespace

void paintScene(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
                double zoom)
{
    ScenePainter(painter, scene, overlay, theme, zoom).paint(area);
}

void paintSelection(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, double zoom)
{
    ScenePainter(painter, scene, overlay, theme, zoom).paintSelection();
}

} // namespace graft
