#include "views/scene/morph.h"

#include "core/graph/lists.h"
#include "views/scene/scene_painter.h"

namespace graft {

void paintMorph(QPainter& painter, const Morph& morph, const Scene& scene, const Overlay& overlay, const Theme& theme,
                const QRectF& area, double zoom)
{
    // Painting what cannot be seen costs as much as the rest.
    constexpr double faintest = 0.01;
    const Scene& from = *morph.from;
    const Overlay plain;
    PainterSurface surface(painter);
    ScenePainter old(surface, from, plain, theme, zoom);
    ScenePainter next(surface, scene, overlay, theme, zoom);
    const double rest = 1 - morph.progress;
    const auto paintFrameBetween = [&](const QRectF& before, const QRectF& after) {
        const QRectF start = before.translated(morph.shift);
        next.paintFrame({start.topLeft() * rest + after.topLeft() * morph.progress,
                         start.bottomRight() * rest + after.bottomRight() * morph.progress},
                        1);
    };
    for (const std::size_t frame : from.frames) {
        if (const std::size_t now = scene.counterpart(from.boxes[frame]);
            now != Scene::noBox && !scene.boxes[now].isOpen)
            paintFrameBetween(from.boxes[frame].rect, scene.boxes[now].rect);
    }
    for (const std::size_t frame : scene.frames) {
        const QRectF& rect = scene.boxes[frame].rect;
        const std::size_t was = from.counterpart(scene.boxes[frame]);
        was == Scene::noBox ? next.paintFrame(rect, morph.progress) : paintFrameBetween(from.boxes[was].rect, rect);
    }
    const auto paintEdges = [&](ScenePainter& side, const QPointF& shift, double opacity) {
        if (opacity < faintest)
            return;
        painter.save();
        painter.setOpacity(opacity);
        painter.translate(shift);
        side.paintEdges(area.translated(-shift));
        painter.restore();
    };
    paintEdges(old, morph.shift, rest * rest);
    paintEdges(next, {}, morph.progress * morph.progress);
    painter.setRenderHint(QPainter::Antialiasing);
    std::vector<std::size_t> boxes = scene.boxIndex.within(area);
    for (const std::size_t box : from.boxIndex.within(area.translated(-morph.shift))) {
        if (const std::size_t stays = scene.counterpart(from.boxes[box]); stays != Scene::noBox)
            boxes.push_back(stays);
        else if (rest >= faintest)
            old.paintMovedBox(box, morph.shift, rest);
    }
    sortUnique(boxes);
    for (const std::size_t box : boxes) {
        const std::size_t was = from.counterpart(scene.boxes[box]);
        if (was == Scene::noBox) {
            if (const double opacity = morph.progress * morph.progress; opacity >= faintest)
                next.paintMovedBox(box, {}, opacity);
            continue;
        }
        const bool hasToggled = from.boxes[was].isOpen != scene.boxes[box].isOpen;
        const auto topOf = [](const SceneBox& each) { return QPointF(each.rect.center().x(), each.rect.top()); };
        next.paintMovedBox(box, rest * (topOf(from.boxes[was]) + morph.shift - topOf(scene.boxes[box])),
                           hasToggled ? morph.progress : 1);
    }
}

} // namespace graft
