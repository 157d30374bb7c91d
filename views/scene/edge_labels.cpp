#include "views/scene/box_content.h"
#include "views/scene/text.h"

#include <map>

namespace graft {
namespace {

struct Span {
    double left = std::numeric_limits<double>::infinity();
    double right = -std::numeric_limits<double>::infinity();

    bool empty() const { return left > right; }

    /// Takes in the part of a falling line that lies between two heights.
    void include(const layout::Point& from, const layout::Point& to, double top, double bottom)
    {
        if (to.y < top || from.y > bottom || to.y <= from.y)
            return;
        const double slope = (to.x - from.x) / (to.y - from.y);
        for (const double y : {std::max(top, from.y), std::min(bottom, to.y)}) {
            left = std::min(left, from.x + slope * (y - from.y));
            right = std::max(right, from.x + slope * (y - from.y));
        }
    }
};

/// The leftmost and rightmost x of a curve between two heights, near its start.
Span spanBetween(const layout::Curve& curve, double top, double bottom)
{
    constexpr int samples = 12;
    Span span;
    for (std::size_t at = 0; at + 3 < curve.size() && curve[at].y <= bottom; at += 3) {
        const auto piece = std::span(curve).subspan(at, 4);
        if (std::ranges::all_of(piece, [&](const layout::Point& point) { return point.y < top; }))
            continue;
        const bool isUpright = std::ranges::all_of(
            piece, [&](const layout::Point& point) { return std::abs(point.x - piece[0].x) < 0.1; });
        const int chords = isUpright ? 1 : samples;
        layout::Point last = piece[0];
        for (int chord = 1; chord <= chords && last.y <= bottom; ++chord) {
            const layout::Point next = layout::pointOnPiece(curve, at, isUpright ? 1 : chord * (1.0 / samples));
            span.include(std::exchange(last, next), next, top, bottom);
        }
    }
    return span;
}

/// Writes and measures each type once.
class TypeCaptions {
public:
    struct Caption {
        QString text;
        double width = 0;
    };

    explicit TypeCaptions(Ruler& ruler) : m_ruler(ruler) {}

    const Caption& of(const Value& value)
    {
        const Shape& shape = value.shapeIsGuess ? value.nominalShape : value.type.shape;
        Caption& caption = m_captions[{value.type.dtype, value.type.ranked}][shape];
        if (caption.text.isEmpty()) {
            const QString name = shortName(value.type.dtype);
            caption.text = value.type.ranked ? shown(shapeText(shape)).left(60) + " " + name : name;
            caption.width = m_ruler.width(caption.text);
        }
        return caption;
    }

private:
    Ruler& m_ruler;
    std::map<std::pair<DType, bool>, std::map<Shape, Caption>> m_captions;
};

class LabelPlacer {
public:
    explicit LabelPlacer(Scene& scene) : m_scene(scene) {}

    /// Prefers a place that no edge crosses, and settles for one that no box or label covers.
    void place(const TypeCaptions::Caption& caption, std::span<const std::size_t> edges)
    {
        constexpr double clearance = 5;
        const SceneEdge& first = m_scene.edges[edges.front()];
        std::optional<QRectF> crossed;
        for (const double drop : {6.0, 19.0, 44.0}) {
            const double top = m_scene.boxIndex.rectOf(first.from).bottom() + drop;
            for (const std::size_t edge : edges) {
                const Span span = spanBetween(m_scene.edges[edge].curve, top, top + SceneStyle::labelHeight);
                if (span.empty())
                    continue;
                for (const double left : {span.right + clearance, span.left - clearance - caption.width}) {
                    const QRectF rect(left, top, caption.width, SceneStyle::labelHeight);
                    if (isCovered(rect))
                        continue;
                    if (!isCrossed(rect, edge))
                        return add({rect, caption.text, first.value});
                    crossed = crossed.value_or(rect);
                }
            }
        }
        if (crossed)
            add({*crossed, caption.text, first.value});
    }

private:
    bool isCovered(const QRectF& rect) const
    {
        return m_scene.boxIndex.anyWithin(rect) || m_scene.labelIndex.anyWithin(rect.adjusted(-4, 0, 4, 0)) ||
               m_scene.stubIndex.anyWithin(rect,
                                           [&](std::size_t stub) { return m_scene.stubs[stub].rect.intersects(rect); });
    }

    bool isCrossed(const QRectF& rect, std::size_t beside) const
    {
        return m_scene.edgeIndex.anyWithin(rect, [&](std::size_t edge) {
            const Span span =
                edge == beside ? Span{} : spanBetween(m_scene.edges[edge].curve, rect.top(), rect.bottom());
            return span.right >= rect.left() && span.left <= rect.right();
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
    constexpr std::ptrdiff_t edgesTried = 4;
    LabelPlacer placer(scene);
    TypeCaptions captions(ruler);
    scene.labels.reserve(scene.boxes.size());
    scene.labelIndex.reserve(scene.boxes.size());
    const auto valueOf = [&](std::size_t edge) { return scene.edges[edge].value; };
    std::vector<std::size_t> carriers;
    for (std::size_t box = 0; box < scene.boxes.size(); ++box) {
        carriers.clear();
        std::ranges::copy_if(scene.outgoing[box], std::back_inserter(carriers), [&](std::size_t edge) {
            return !scene.edges[edge].curve.empty() && !scene.edges[edge].isControl;
        });
        std::ranges::sort(carriers, {}, [&](std::size_t edge) { return std::pair(valueOf(edge), edge); });
        for (auto first = carriers.begin(); first != carriers.end();) {
            const auto end = std::ranges::upper_bound(first, carriers.end(), valueOf(*first), {}, valueOf);
            placer.place(captions.of(scene.graph->value(valueOf(*first))),
                         {first, first + std::min(end - first, edgesTried)});
            first = end;
        }
    }
}

} // namespace graft
