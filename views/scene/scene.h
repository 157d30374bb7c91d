#pragma once

#include "core/graph/diff.h"
#include "core/graph/graph.h"
#include "core/layout/buckets.h"
#include "core/layout/diagram.h"
#include "core/layout/geometry.h"
#include "views/scene/band_index.h"
#include "views/scene/edge_labels.h"

#include <QList>
#include <QPainterPath>
#include <QString>
#include <optional>

namespace graft {

/// What the user points at: an op, a tensor, or neither, which stands for the model.
struct Target {
    NodeId node = noNode;
    ValueId value = noValue;

    bool empty() const { return node == noNode && value == noValue; }
    bool operator==(const Target&) const = default;
};

/// How the user wants graphs drawn.
struct SceneOptions {
    layout::LongEdges longEdges = layout::LongEdges::Automatic;
    bool isLeftToRight = false;
    bool showsNames = false;
    bool showsAttributes = false;

    bool operator==(const SceneOptions&) const = default;
};

struct SceneBox {
    enum class Role : std::uint8_t { Op, Input, Output };

    /// A constant that the op reads, or else its name or an attribute.
    struct Row {
        QString label;
        QString text;
        double textWidth = 0;
        ValueId value = noValue;
    };

    Role role = Role::Op;
    Target target;
    Family family = Family::Data;
    QString title;
    double titleWidth = 0;
    /// Shared with the scenes of other snapshots.
    QList<Row> rows;
    QString activation;
    QRectF rect;
    /// In two snapshots overlaid, it is only in the earlier one.
    bool isGone = false;
};

struct SceneEdge {
    std::size_t from = 0;
    std::size_t to = 0;
    ValueId value = noValue;
    /// It only orders the two ops.
    bool isControl = false;
    /// In two snapshots overlaid, it is only in one of them.
    std::optional<ChangeKind> change;
    /// Empty where stubs stand for the edge.
    layout::Curve curve;
};

struct SceneStub {
    QRectF rect;
    QString text;
    layout::Curve curve;
    std::vector<std::size_t> edges;
};

/// A graph, measured and laid out. It never changes, so any thread may paint it.
struct Scene {
    static constexpr std::size_t noBox = SIZE_MAX;

    std::shared_ptr<const Graph> graph;
    SceneOptions options;
    std::vector<SceneBox> boxes;
    std::vector<SceneEdge> edges;
    std::vector<SceneStub> stubs;
    std::unique_ptr<EdgeLabels> labels = std::make_unique<EdgeLabels>();
    /// The edges of each box.
    layout::Buckets incoming;
    layout::Buckets outgoing;
    /// In a long graph, labels may stick out of it.
    QRectF bounds;
    BandIndex boxIndex;
    BandIndex edgeIndex;
    BandIndex stubIndex;
    /// By node id. An op that only unpacks weights is inside the box of its first reader.
    std::vector<std::size_t> nodeBoxes;

    std::size_t boxOf(NodeId node) const { return indexOf(node) < nodeBoxes.size() ? nodeBoxes[indexOf(node)] : noBox; }
    /// Fills in `incoming` and `outgoing`.
    void indexEdges();
    /// The box at which a target is best seen.
    std::size_t boxOf(const Target& target) const;
    /// This scene's box for one of another snapshot.
    std::size_t counterpart(const SceneBox& other) const;
    std::vector<SceneLabel> labelsWithin(const QRectF& area) const { return labels->within(*this, area); }
    /// It places them all.
    QRectF boundsWithLabels() const;
    Target targetAt(const QPointF& point, double tolerance) const;
    /// The edges of the stub at a point.
    std::vector<std::size_t> stubEdgesAt(const QPointF& point) const;
    /// The edges that touch an op, or carry a tensor.
    std::vector<std::size_t> edgesOf(const Target& target) const;
};

inline QPointF pointOf(const layout::Point& point)
{
    return {point.x, point.y};
}

QPainterPath pathOf(const layout::Curve& curve);

/// How far the surroundings of a point have moved between two scenes of one history. With `blend`, the answer
/// changes smoothly with the point; without, it is exact for the nearest box that both have.
QPointF displacement(const Scene& from, const Scene& to, const QPointF& point, bool blend);

} // namespace graft
