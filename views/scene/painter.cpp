#include "views/scene/painter.h"

#include "views/scene/scene_painter.h"

namespace graft {
namespace {

/// The zoom below which each kind of detail would be a smudge.
constexpr double smallestForRows = 0.5;
constexpr double smallestForCurves = 0.1;
constexpr double ringGap = 3;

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

bool isTensor(const Target& target, ValueId value, const SceneBox& box)
{
    return value != noValue && target.value == value && target.body == box.target.body;
}

double radiusOf(const SceneBox& box)
{
    return box.isEnd() ? box.rect.height() / 2 : SceneStyle::radius;
}

} // namespace

ScenePainter::ScenePainter(Surface& surface, const Scene& scene, const Overlay& overlay, const Theme& theme,
                           double zoom)
    : m_surface(surface), m_scene(scene), m_overlay(overlay), m_theme(theme), m_zoom(zoom), m_tints(overlay.tints.get())
{
}

void ScenePainter::paint(const QRectF& area)
{
    const auto boxes = m_scene.boxIndex.within(grown(area, 20));
    for (const std::size_t frame : m_scene.frames) {
        if (m_scene.boxes[frame].rect.intersects(area))
            paintFrame(m_scene.boxes[frame].rect, 1);
    }
    paintEdges(area);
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
            paintDots(box);
        for (const Tag& tag : tagsWithin(m_scene, m_overlay, area))
            paintTag(tag);
    }
}

void ScenePainter::paintFrame(const QRectF& rect, double opacity)
{
    m_surface.setAntialiased(true);
    m_surface.setOpacity(opacity);
    shape(rect, SceneStyle::radius + 2, withAlpha(m_theme.accent, m_theme.isDark ? 9 : 7),
          QPen(withAlpha(m_theme.edge, 130), stroke(1)));
    m_surface.setOpacity(1);
}

void ScenePainter::paintEdges(const QRectF& area)
{
    m_surface.setAntialiased(m_zoom >= smallestForCurves);
    for (const std::size_t index : m_scene.edgeIndex.within(area)) {
        const SceneEdge& edge = m_scene.edges[index];
        const Qt::PenStyle style = edge.change == ChangeKind::Removed ? Qt::DashLine : Qt::SolidLine;
        paintWire(pathOf(edge.curve), edge.change ? Mark{.change = *edge.change}.color(m_theme) : m_theme.edge, 1.1,
                  edge.isControl ? Qt::DotLine : style);
    }
    for (const std::size_t stub : m_scene.stubIndex.within(area))
        paintStub(m_scene.stubs[stub]);
}

void ScenePainter::paintMovedBox(std::size_t index, const QPointF& offset, double opacity)
{
    m_surface.setOpacity(opacity);
    m_surface.translate(offset);
    paintBox(index);
    m_surface.translate(-offset);
    m_surface.setOpacity(1);
}

void ScenePainter::paintSelection()
{
    paintEmphasis(m_overlay.hovered, withAlpha(m_theme.accent, 150));
    paintEmphasis(m_overlay.selected, m_theme.accent);
    for (const std::size_t index : m_overlay.picked) {
        const SceneBox& box = m_scene.boxes[index];
        shape(grown(box.rect, 1), radiusOf(box) + 1, {}, QPen(m_theme.accent, stroke(3)));
    }
}

double ScenePainter::stroke(double width) const
{
    return std::max(width, 0.8 * width / m_zoom);
}

const std::vector<Mark>& ScenePainter::marksOf(std::size_t box) const
{
    static const std::vector<Mark> none;
    const auto found = m_overlay.marks.find(box);
    // Marks are hidden under a highlight, whose colours they would confuse.
    return found == m_overlay.marks.end() || m_tints ? none : found->second;
}

void ScenePainter::write(const QString& text, double left, double middle, const QFont& font, const QColor& color,
                         Surface::Anchor anchor)
{
    constexpr double halfCapHeight = 0.36;
    m_surface.text(text, {left, middle + halfCapHeight * font.pixelSize()}, anchor, font, color);
}

void ScenePainter::writeCentered(const QString& text, const QRectF& rect, const QFont& font, const QColor& color)
{
    write(text, rect.center().x(), rect.center().y(), font, color, Surface::Anchor::Middle);
}

void ScenePainter::shape(const QRectF& rect, double radius, const QColor& fill, const QPen& pen)
{
    m_surface.rectangle(rect, m_zoom < smallestForCurves ? 0 : radius, fill, pen);
}

void ScenePainter::paintWire(const QPainterPath& path, const QColor& color, double width, Qt::PenStyle style)
{
    const int last = path.elementCount() - 1;
    if (last < 3)
        return;
    // Hairlines are much quicker to paint, and far out there are many.
    const bool isHairline = m_zoom < smallestForRows && width < 1.5;
    m_surface.path(path, {}, QPen(color, isHairline ? 0 : stroke(width), style, Qt::FlatCap));
    if (m_zoom < smallestForTitles)
        return;
    const QPointF tip = path.elementAt(last);
    QLineF shaft(tip, path.elementAt(last - 1));
    if (shaft.length() < 0.5)
        shaft.setP2(path.elementAt(last - 3));
    shaft.setLength(7);
    const QPointF side(shaft.dy() * 0.45, -shaft.dx() * 0.45);
    QPainterPath head(tip);
    head.lineTo(shaft.p2() + side);
    head.lineTo(shaft.p2() - side);
    m_surface.path(head, color, Qt::NoPen);
}

void ScenePainter::paintStub(const SceneStub& stub)
{
    paintWire(pathOf(stub.curve), m_theme.edge, 1.1, Qt::DashLine);
    shape(stub.rect, stub.rect.height() / 2, m_theme.canvas,
          QPen(m_theme.edge, m_zoom < smallestForRows ? 0 : 1, Qt::DashLine));
    if (m_zoom >= smallestForRows)
        writeCentered(stub.text, stub.rect, m_style.label, m_theme.muted);
}

void ScenePainter::paintLabel(const SceneLabel& label)
{
    shape(label.rect.adjusted(-2, 0, 2, 0), 3, withAlpha(m_theme.canvas, 215));
    const bool isSelected = isTensor(m_overlay.selected, label.value, m_scene.boxes[label.box]);
    write(label.text, label.rect.left(), label.rect.center().y(), m_style.label,
          isSelected ? m_theme.accent : m_theme.muted);
}

void ScenePainter::paintEmphasis(const Target& target, const QColor& color)
{
    for (const std::size_t index : m_scene.edgesOf(target)) {
        const SceneEdge& edge = m_scene.edges[index];
        if (!edge.curve.empty()) {
            paintWire(pathOf(edge.curve), color, 1.8);
            continue;
        }
        const QRectF& from = m_scene.boxes[edge.from].rect;
        const QRectF& to = m_scene.boxes[edge.to].rect;
        const bool isAcross = m_scene.options.isLeftToRight;
        const QPointF start =
            isAcross ? QPointF(from.right(), from.center().y()) : QPointF(from.center().x(), from.bottom());
        const QPointF end = isAcross ? QPointF(to.left(), to.center().y()) : QPointF(to.center().x(), to.top());
        // It bows out, so that it does not hide behind the boxes in between.
        const double bow = std::min(QLineF(start, end).length() / 3, 320.0);
        const auto turned = [&](const QPointF& offset) { return isAcross ? offset.transposed() : offset; };
        QPainterPath wire(start);
        wire.cubicTo(start + turned({bow, 60}), end + turned({bow, -60}), end);
        paintWire(wire, withAlpha(color, 130), 1.5);
    }
    const std::size_t index = m_scene.boxOf(target);
    if (index == Scene::noBox)
        return;
    const SceneBox& box = m_scene.boxes[index];
    if (target.value == noValue || box.target == target)
        shape(grown(box.rect, 1), radiusOf(box) + 1, {}, QPen(color, stroke(box.isOpen ? 1.6 : 3)));
}

void ScenePainter::paintRings(std::size_t index)
{
    if (m_overlay.found.contains(index))
        shape(grown(m_scene.boxes[index].face(), std::max(9.0, 4 / m_zoom)), SceneStyle::radius + 9,
              withAlpha(foundColor(), 190));
    std::vector<Mark> marks = marksOf(index);
    // Most groups have some match inside, so rings around them would say little.
    std::erase_if(marks,
                  [](const Mark& mark) { return mark.isDot || (mark.rule && mark.inside > 0 && !mark.isChosen); });
    for (std::size_t ring = marks.size(); ring-- > 0;) {
        const Mark& mark = marks[ring];
        const double gap = std::max(ringGap, 1.5 / m_zoom) + 2.5 * static_cast<double>(ring);
        const QColor color = mark.color(m_theme);
        const QRectF rect = grown(m_scene.boxes[index].face(), gap);
        if (mark.isChosen)
            shape(grown(rect, 6), SceneStyle::radius + gap + 6, withAlpha(color, 70));
        QPen pen(color, stroke(mark.isChosen ? 2.4 : 1.6));
        if (!mark.rule && mark.change != ChangeKind::Added)
            pen.setStyle(mark.change == ChangeKind::Removed ? Qt::DashLine : Qt::DotLine);
        if (mark.isLatent)
            pen.setStyle(Qt::DashLine);
        shape(rect, SceneStyle::radius + gap, withAlpha(color, mark.isLatent ? 0 : 50), pen);
    }
}

void ScenePainter::paintDots(std::size_t index)
{
    const QRectF& box = m_scene.boxes[index].rect;
    for (const Mark& mark : marksOf(index)) {
        if (mark.isDot)
            shape(QRectF(box.right() - 5, box.top() + SceneStyle::headerHeight + 7, 9, 9), 4.5, mark.color(m_theme),
                  QPen(m_theme.card, 1.2));
    }
}

void ScenePainter::paintTag(const Tag& tag)
{
    const QColor color = tag.mark ? tag.mark->color(m_theme) : boxColor(m_scene, tag.box, m_tints, m_theme);
    const bool isFilled = tag.mark && !tag.mark->isLatent;
    shape(tag.rect, 4, isFilled ? color : m_theme.card, isFilled ? QPen(Qt::NoPen) : QPen(color, 1));
    writeCentered(tag.text.isEmpty() ? "…" : tag.text, tag.rect, m_style.tag, isFilled ? textOn(color) : m_theme.text);
}

void ScenePainter::paintBox(std::size_t index)
{
    const double opacity = m_surface.opacity();
    m_surface.setOpacity(m_scene.boxes[index].isGone ? 0.72 * opacity : opacity);
    paintSolidBox(index);
    m_surface.setOpacity(opacity);
}

void ScenePainter::paintSolidBox(std::size_t index)
{
    const SceneBox& box = m_scene.boxes[index];
    const bool isOp = box.role == SceneBox::Role::Op && !box.isOpen;
    const QColor color = box.isEnd() ? m_theme.card : boxColor(m_scene, index, m_tints, m_theme);
    const QRectF header(box.rect.topLeft(), QSizeF(box.rect.width(), SceneStyle::headerHeight));
    if (box.isOpen)
        return paintFrameTitle(box);
    if (box.group)
        paintGroup(box, color, m_tints && m_tints->at(index));
    else if (!isOp)
        shape(box.rect, radiusOf(box), color, QPen(m_theme.edge, stroke(1.2)));
    else if (m_zoom < smallestForTitles || box.rect.height() <= SceneStyle::headerHeight)
        shape(box.rect, SceneStyle::radius, color);
    else
        paintCard(box, header, color);
    if (m_zoom < smallestForTitles)
        return;
    QFont font = m_style.title;
    const auto& marks = marksOf(index);
    font.setStrikeOut(!marks.empty() && !marks.front().rule && marks.front().change == ChangeKind::Removed &&
                      marks.front().inside == 0);
    const QColor ink = isOp || (box.group && m_tints && m_tints->at(index)) ? Qt::white : m_theme.text;
    write(box.title, header.center().x() - box.titleWidth / 2, header.center().y(), font, ink);
    paintToggle(box, ink);
}

void ScenePainter::paintToggle(const SceneBox& box, const QColor& color)
{
    constexpr double arm = 4;
    if (!box.canOpen)
        return;
    const QPointF center = box.toggle().center() + QPointF(1, 0);
    QPainterPath sign;
    for (const QPointF& reach : {QPointF(arm, 0), QPointF(0, box.isOpen ? 0 : arm)}) {
        sign.moveTo(center - reach);
        sign.lineTo(center + reach);
    }
    m_surface.path(sign, {}, QPen(color, 1.5, Qt::SolidLine, Qt::RoundCap));
}

void ScenePainter::paintFrameTitle(const SceneBox& box)
{
    if (m_zoom < smallestForTitles)
        return;
    const double left = box.rect.left() + (box.canOpen ? SceneStyle::toggleWidth : SceneStyle::padding);
    // Edges pass behind it.
    shape({left - 3, box.rect.top() + 5, box.titleWidth + 6, SceneStyle::headerHeight - 10}, 4,
          withAlpha(m_theme.canvas, 200));
    write(box.title, left, box.face().center().y(), m_style.title, box.canOpen ? m_theme.text : m_theme.muted);
    paintToggle(box, m_theme.text);
}

void ScenePainter::paintGroup(const SceneBox& box, const QColor& color, bool isTinted)
{
    const QPen border(m_theme.isDark ? color.lighter(140) : color, 1.2);
    const double depth = box.group->copies > 1 ? SceneStyle::stackDepth : 0;
    const QRectF card = box.rect.adjusted(0, 0, -depth, -depth);
    for (int behind = depth > 0 ? 2 : 0; behind >= 0; --behind)
        shape(card.translated(QPointF(depth, depth) * behind / 2), SceneStyle::radius, m_theme.card, border);
    m_surface.path(capOf({card.topLeft(), QSizeF(card.width(), SceneStyle::headerHeight)}, true),
                   isTinted ? color : withAlpha(color, m_theme.isDark ? 110 : 46), Qt::NoPen);
    QRectF bar(card.left() + SceneStyle::padding, card.bottom() - SceneStyle::barHeight - 3, 0, 3);
    for (std::size_t family = 0; family < familyCount && !m_tints; ++family) {
        bar.setWidth((card.width() - 2 * SceneStyle::padding) * box.group->families.at(family) /
                     box.group->range.size());
        if (bar.width() > 0)
            shape(bar, 0, familyColor(static_cast<Family>(family)).lighter(m_theme.isDark ? 130 : 100));
        bar.moveLeft(bar.right());
    }
    if (m_zoom >= smallestForTitles)
        paintRows(box, card.right());
}

void ScenePainter::paintCard(const SceneBox& box, const QRectF& header, const QColor& color)
{
    shape(grown(box.rect, -0.5), SceneStyle::radius, m_theme.card, QPen(withAlpha(color, 150), 1));
    m_surface.path(capOf(header, true), color, Qt::NoPen);
    const QRectF strip(box.rect.left(), box.rect.bottom() - SceneStyle::activationHeight, box.rect.width(),
                       SceneStyle::activationHeight);
    if (!box.activation.isEmpty())
        m_surface.path(capOf(strip, false), m_tints ? color : familyColor(Family::Activation), Qt::NoPen);
    if (m_zoom < smallestForRows)
        return;
    if (!box.activation.isEmpty())
        writeCentered(box.activation, strip, m_style.tag, Qt::white);
    paintRows(box, box.rect.right());
}

void ScenePainter::paintRows(const SceneBox& box, double right)
{
    double middle = box.rect.top() + SceneStyle::headerHeight + SceneStyle::rowsMargin + SceneStyle::rowHeight / 2;
    for (const SceneBox::Row& row : box.rows) {
        const bool isPointedAt =
            isTensor(m_overlay.selected, row.value, box) || isTensor(m_overlay.hovered, row.value, box);
        write(row.label, box.rect.left() + SceneStyle::padding, middle, m_style.row,
              box.group && &row != &box.rows.back() ? m_theme.text : m_theme.muted);
        write(row.text, right - SceneStyle::padding - row.textWidth, middle, m_style.row,
              isPointedAt ? m_theme.accent : (box.group ? m_theme.muted : m_theme.text));
        middle += SceneStyle::rowHeight;
    }
}

void paintScene(Surface& surface, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
                double zoom)
{
    ScenePainter(surface, scene, overlay, theme, zoom).paint(area);
}

void paintScene(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, const QRectF& area,
                double zoom)
{
    PainterSurface surface(painter);
    paintScene(surface, scene, overlay, theme, area, zoom);
}

void paintSelection(QPainter& painter, const Scene& scene, const Overlay& overlay, const Theme& theme, double zoom)
{
    PainterSurface surface(painter);
    ScenePainter(surface, scene, overlay, theme, zoom).paintSelection();
}

} // namespace graft
