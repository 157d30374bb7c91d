#include "views/scene/box_content.h"
#include "views/scene/text.h"

#include <map>

namespace graft {
namespace {

/// The leftmost and rightmost x of a path between two heights, near its start.
std::optional<std::pair<double, double>> spanBetween(const QPainterPath& path, double top, double bottom)
{
    constexpr int samples = 12;
    std::optional<std::pair<double, double>> span;
    QPointF last = path.elementAt(0);
    for (int piece = 0; piece + 3 < path.elementCount() && last.y() <= bottom; piece += 3) {
        for (int sample = 1; sample <= samples; ++sample) {
            const double t = static_cast<double>(sample) / samples;
            const double u = 1 - t;
            const auto at = [&](int offset) { return QPointF(path.elementAt(piece + offset)); };
            const QPointF next = u * u * u * at(0) + 3 * u * u * t * at(1) + 3 * u * t * t * at(2) + t * t * t * at(3);
            for (const double y : {std::max(top, last.y()), std::min(bottom, next.y())}) {
                if (next.y() < top || last.y() > bottom || next.y() <= last.y())
                    break;
                const double x = last.x() + (next.x() - last.x()) * (y - last.y()) / (next.y() - last.y());
                span = span ? std::pair(std::min(span->first, x), std::max(span->second, x)) : std::pair(x, x);
            }
            last = next;
        }
    }
    return span;
}

class LabelPlacer {
public:
    explicit LabelPlacer(Scene& scene) : m_scene(scene) {}

    /// Prefers a place that no edge crosses, and settles for one that no box or label covers.
    void place(const QString& text, double width, const std::vector<std::size_t>& edges)
    {
        constexpr double clearance = 5;
        const SceneEdge& first = m_scene.edges[edges.front()];
        std::optional<QRectF> crossed;
        for (const double drop : {6.0, 19.0, 44.0}) {
            const double top = m_scene.boxes[first.from].rect.bottom() + drop;
            for (const std::size_t edge : edges) {
                const auto span = spanBetween(m_scene.edges[edge].path, top, top + SceneStyle::labelHeight);
                if (!span)
                    continue;
                for (const double left : {span->second + clearance, span->first - clearance - width}) {
                    const QRectF rect(left, top, width, SceneStyle::labelHeight);
                    if (isCovered(rect))
                        continue;
                    if (!isCrossed(rect))
                        return add({rect, text, first.value});
                    crossed = crossed.value_or(rect);
                }
            }
        }
        if (crossed)
            add({*crossed, text, first.value});
    }

private:
    bool isCovered(const QRectF& rect) const
    {
        const auto stubs = m_scene.stubIndex.within(rect);
        return !m_scene.boxIndex.within(rect).empty() ||
               !m_scene.labelIndex.within(rect.adjusted(-4, 0, 4, 0)).empty() ||
               std::ranges::any_of(stubs, [&](std::size_t stub) { return m_scene.stubs[stub].rect.intersects(rect); });
    }

    bool isCrossed(const QRectF& rect) const
    {
        return std::ranges::any_of(m_scene.edgeIndex.within(rect), [&](std::size_t edge) {
            const auto span = spanBetween(m_scene.edges[edge].path, rect.top(), rect.bottom());
            return span && span->second >= rect.left() && span->first <= rect.right();
        });
    }

    void add(SceneLabel label)
    {
        m_scene.labelIndex.add(label.rect);
        m_scene.bounds |= label.rect;
        m_scene.labels.push_back(std::move(label));
    }

    Scene& m_scene;
};

} // namespace

void placeEdgeLabels(Scene& scene, Ruler& ruler)
{
    constexpr std::size_t edgesTried = 4;
    LabelPlacer placer(scene);
    std::map<DType, QString> typeNames;
    for (const SceneBox& box : scene.boxes) {
        std::map<ValueId, std::vector<std::size_t>> carriers;
        for (const std::size_t edge : box.outgoing) {
            if (!scene.edges[edge].path.isEmpty() && !scene.edges[edge].isControl &&
                carriers[scene.edges[edge].value].size() < edgesTried)
                carriers[scene.edges[edge].value].push_back(edge);
        }
        for (const auto& [value, edges] : carriers) {
            const TensorType type = scene.graph->value(value).declaredType();
            QString& name = typeNames[type.dtype];
            if (name.isEmpty())
                name = shortName(type.dtype);
            const QString text = type.ranked ? shown(shapeText(type.shape)).left(60) + " " + name : name;
            placer.place(text, ruler.width(text), edges);
        }
    }
}

} // namespace graft
