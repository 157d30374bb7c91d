#include "views/scene/tags.h"

#include <QFontMetricsF>

#include <cmath>
#include <optional>

namespace graft {
namespace {

constexpr double tagHeight = 15;
constexpr double widestTag = 280;

/// Above the box and beside the edge that enters it, or else further up, or else at its sides.
std::vector<QRectF> placesAround(const QRectF& box, double width)
{
    constexpr double besideEdge = 9;
    const double middle = box.center().x();
    std::vector<QRectF> places;
    for (const double lift : {2.0, tagHeight + 4}) {
        for (const double left : {middle - besideEdge - width, middle + besideEdge, middle - width / 2})
            places.emplace_back(left, box.top() - tagHeight - lift, width, tagHeight);
    }
    for (const double top : {box.top(), box.top() + tagHeight + 2}) {
        for (const double left : {box.left() - besideEdge - width, box.right() + besideEdge})
            places.emplace_back(left, top, width, tagHeight);
    }
    return places;
}

class TagPlacer {
public:
    explicit TagPlacer(const Scene& scene) : m_scene(scene) {}

    void add(std::size_t box, const QString& text, const Mark* mark)
    {
        QString brief = text;
        double width = m_metrics.horizontalAdvance(text);
        if (width > widestTag) {
            brief = m_metrics.elidedText(text, Qt::ElideRight, widestTag);
            width = m_metrics.horizontalAdvance(brief);
        }
        if (const auto place = freePlace(box, width + 12))
            m_tags.push_back({*place, brief, box, mark});
        else if (const auto badge = freePlace(box, tagHeight))
            m_tags.push_back({*badge, {}, box, mark});
    }

    std::vector<Tag> finish() && { return std::move(m_tags); }

private:
    /// The first that no edge's label is in, or else the first at all.
    std::optional<QRectF> freePlace(std::size_t box, double width) const
    {
        std::optional<QRectF> overLabel;
        for (const QRectF& place : placesAround(m_scene.boxes[box].rect, width)) {
            const QRectF needed = place.adjusted(-3, -1, 3, 1);
            if (m_scene.boxIndex.anyWithin(needed) ||
                std::ranges::any_of(m_tags, [&](const Tag& tag) { return tag.rect.intersects(needed); }))
                continue;
            if (m_scene.labelsWithin(place).empty())
                return place;
            overLabel = overLabel.value_or(place);
        }
        return overLabel;
    }

    const Scene& m_scene;
    QFontMetricsF m_metrics{SceneStyle().tag};
    std::vector<Tag> m_tags;
};

} // namespace

std::vector<Tag> tagsWithin(const Scene& scene, const Overlay& overlay, const QRectF& area)
{
    TagPlacer placer(scene);
    // A tag's place depends on those near it, so some that are out of sight are placed too.
    for (const std::size_t box : scene.boxIndex.within(area.adjusted(-2 * widestTag, -100, 2 * widestTag, 100))) {
        if (overlay.tints) {
            if (const Tint* tint = overlay.tints->at(box); tint && !tint->tag.isEmpty())
                placer.add(box, tint->tag, nullptr);
        } else if (const auto marks = overlay.marks.find(box); marks != overlay.marks.end()) {
            for (const Mark& mark : marks->second) {
                if (mark.hasTag)
                    placer.add(box, mark.tag(), &mark);
            }
        }
    }
    return std::move(placer).finish();
}

} // namespace graft
