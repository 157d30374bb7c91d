#include "views/scene/edge_labels.h"

#include "views/scene/box_content.h"
#include "views/scene/text.h"

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

namespace graft {
namespace {

constexpr double stripHeight = 1024;
/// How far below its box a label may start, in the order of preference.
constexpr std::array labelDrops{6.0, 19.0, 44.0};

int stripOf(double y)
{
    return static_cast<int>(std::floor(y / stripHeight));
}

bool hasLabel(const SceneEdge& edge)
{
    return !edge.isControl && edge.change != ChangeKind::Removed;
}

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

    const Caption& of(const Scene& scene, const SceneEdge& edge)
    {
        if (edge.tensors > 1) {
            const QString text = edgeCaption(scene, edge);
            return m_ofBundle = {text, m_ruler.width(text)};
        }
        const Value& value = scene.graphOf(edge.from).value(edge.value);
        const Shape& shape = value.shapeIsGuess ? value.nominalShape : value.type.shape;
        Caption& caption = m_captions[{value.type.dtype, value.type.ranked}][shape];
        if (caption.text.isEmpty()) {
            caption.text = typeCaption(value);
            caption.width = m_ruler.width(caption.text);
        }
        return caption;
    }

private:
    Ruler m_ruler{SceneStyle().label};
    Caption m_ofBundle;
    std::map<std::pair<DType, bool>, std::map<Shape, Caption>> m_captions;
};

class LabelPlacer {
public:
    /// It fills one strip, and keeps clear of the labels of its neighbours too.
    LabelPlacer(const Scene& scene, EdgeLabels::Strip& strip, std::vector<const EdgeLabels::Strip*> neighbours)
        : m_scene(scene), m_strip(strip), m_obstacles(std::move(neighbours))
    {
        m_obstacles.push_back(&strip);
    }

    void placeUnder(std::size_t box)
    {
        constexpr std::ptrdiff_t edgesTried = 4;
        const auto valueOf = [&](std::size_t edge) { return m_scene.edges[edge].value; };
        std::vector<std::size_t> carriers;
        std::ranges::copy_if(m_scene.outgoing[box], std::back_inserter(carriers), [&](std::size_t edge) {
            return !m_scene.edges[edge].curve.empty() && hasLabel(m_scene.edges[edge]);
        });
        std::ranges::stable_sort(carriers, {}, valueOf);
        for (auto first = carriers.begin(); first != carriers.end();) {
            const auto end = std::ranges::upper_bound(first, carriers.end(), valueOf(*first), {}, valueOf);
            place(m_captions.of(m_scene, m_scene.edges[*first]), {first, first + std::min(end - first, edgesTried)});
            first = end;
        }
    }

private:
    /// Prefers a place that no edge crosses, and settles for one that no box or label covers.
    void place(const TypeCaptions::Caption& caption, std::span<const std::size_t> edges)
    {
        constexpr double clearance = 5;
        const SceneEdge& first = m_scene.edges[edges.front()];
        std::optional<QRectF> crossed;
        for (const double drop : labelDrops) {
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
                        return add({rect, caption.text, first.value, first.from});
                    crossed = crossed.value_or(rect);
                }
            }
        }
        if (crossed)
            add({*crossed, caption.text, first.value, first.from});
    }

    bool isCovered(const QRectF& rect) const
    {
        return m_scene.boxIndex.anyWithin(rect) ||
               std::ranges::any_of(m_obstacles,
                                   [&](const EdgeLabels::Strip* strip) {
                                       return strip->index.anyWithin(rect.adjusted(-4, -strip->top, 4, -strip->top));
                                   }) ||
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
        m_strip.index.add(label.rect.translated(0, -m_strip.top));
        m_strip.labels.push_back(std::move(label));
    }

    const Scene& m_scene;
    EdgeLabels::Strip& m_strip;
    std::vector<const EdgeLabels::Strip*> m_obstacles;
    TypeCaptions m_captions;
};

/// The layout has left room for them.
std::vector<SceneLabel> labelsBesideBoxes(const Scene& scene, const QRectF& area)
{
    constexpr double widestLabel = 500;
    TypeCaptions captions;
    std::vector<SceneLabel> labels;
    for (const std::size_t box : scene.boxIndex.within(area.adjusted(-widestLabel, 0, 0, SceneStyle::labelHeight))) {
        const SceneEdge* edge = labelledEdge(scene, box);
        if (!edge)
            continue;
        const TypeCaptions::Caption& caption = captions.of(scene, *edge);
        const QRectF& from = scene.boxes[box].rect;
        const QRectF rect(from.right() + 8, from.center().y() - SceneStyle::labelHeight - 2, caption.width,
                          SceneStyle::labelHeight);
        if (rect.intersects(area))
            labels.push_back({rect, caption.text, edge->value, box});
    }
    return labels;
}

} // namespace

QString typeCaption(const Value& value)
{
    const TensorType type = value.declaredType();
    return type.ranked ? shown(shapeText(type.shape)).left(60) + " " + shortName(type.dtype) : shortName(type.dtype);
}

QString edgeCaption(const Scene& scene, const SceneEdge& edge)
{
    return edge.tensors > 1 ? QString("%1 tensors").arg(edge.tensors)
                            : typeCaption(scene.graphOf(edge.from).value(edge.value));
}

const SceneEdge* labelledEdge(const Scene& scene, std::size_t box)
{
    for (const std::size_t edge : scene.outgoing[box]) {
        if (hasLabel(scene.edges[edge]) && !scene.boxes[box].isOpen)
            return &scene.edges[edge];
    }
    return nullptr;
}

const EdgeLabels::Strip& EdgeLabels::stripAt(const Scene& scene, int number)
{
    if (const auto found = m_strips.find(number); found != m_strips.end())
        return found->second;
    // Only adjacent strips can want the same place, so the odd ones give way to the even ones.
    std::vector<const Strip*> neighbours;
    if (number % 2 != 0)
        neighbours = {&stripAt(scene, number - 1), &stripAt(scene, number + 1)};
    Strip strip{.top = number * stripHeight};
    LabelPlacer placer(scene, strip, std::move(neighbours));
    for (const std::size_t box :
         scene.boxIndex.within({scene.bounds.left(), strip.top - 1, scene.bounds.width(), stripHeight + 1})) {
        if (stripOf(scene.boxes[box].rect.bottom()) == number && !scene.boxes[box].isOpen)
            placer.placeUnder(box);
    }
    return m_strips[number] = std::move(strip);
}

std::vector<SceneLabel> EdgeLabels::within(const Scene& scene, const QRectF& area)
{
    if (scene.options.isLeftToRight)
        return labelsBesideBoxes(scene, area);
    const std::scoped_lock lock(m_mutex);
    const double top = std::max(area.top() - labelDrops.back() - SceneStyle::labelHeight, scene.bounds.top());
    const double bottom = std::min(area.bottom(), scene.bounds.bottom());
    std::vector<SceneLabel> found;
    if (top > bottom)
        return found;
    for (int number = stripOf(top); number <= stripOf(bottom); ++number) {
        const Strip& strip = stripAt(scene, number);
        strip.index.forEachWithin(area.translated(0, -strip.top),
                                  [&](std::size_t label) { found.push_back(strip.labels[label]); });
    }
    return found;
}

} // namespace graft
