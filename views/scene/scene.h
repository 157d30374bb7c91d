#pragma once

#include "core/graph/diff.h"
#include "core/graph/graph.h"
#include "core/layout/buckets.h"
#include "core/layout/diagram.h"
#include "core/layout/geometry.h"
#include "core/outline/folding.h"
#include "views/scene/band_index.h"
#include "views/scene/edge_labels.h"

#include <QList>
#include <QPainterPath>
#include <QString>
#include <map>
#include <optional>

namespace graft {

inline constexpr std::size_t noBody = SIZE_MAX;

/// What the user points at: an op, a tensor, a group, or none of those, which stands for the model.
struct Target {
    NodeId node = noNode;
    ValueId value = noValue;
    GroupId group = noGroup;
    /// In a scene, the subgraph that it is in, unless that is the scene's own.
    std::size_t body = noBody;

    bool empty() const { return *this == Target{}; }
    bool operator==(const Target&) const = default;
};

/// A place in a model that the window can go to. Its target has no `body`.
struct Location {
    std::size_t graph = 0;
    Target target;

    bool operator==(const Location&) const = default;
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
    /// A body is one of several subgraphs inside an open op.
    enum class Role : std::uint8_t { Op, Input, Output, Group, Body };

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
    bool canOpen = false;
    /// It is a frame around other boxes.
    bool isOpen = false;
    /// The frame that it is in.
    std::size_t parent = layout::noFrame;
    /// An index into the scene's parts.
    std::size_t part = 0;
    const Group* group = nullptr;

    bool isEnd() const { return role == Role::Input || role == Role::Output; }
    /// Where a click hits it: all of it, or the title of a frame.
    QRectF face() const;
    /// The sign that opens or closes it.
    QRectF toggle() const;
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
    /// Many tensors between the same two groups are one edge.
    std::size_t tensors = 1;
};

/// The boxes of one graph of a scene.
struct ScenePart {
    std::size_t index = 0;
    std::shared_ptr<const Graph> graph;
    /// Null unless it is folded.
    std::shared_ptr<const Outline> outline;
    /// Where each of the `boxes` starts in the outline.
    std::vector<Place> starts;
    /// With no outline, by node id. An op that only unpacks weights is inside the box of its first reader.
    std::vector<std::size_t> boxes;
    std::map<GroupId, std::size_t> groups;
    /// The boxes of its inputs and outputs.
    std::vector<std::size_t> ends;
    /// The box around it all.
    std::size_t frame = layout::noFrame;

    std::size_t boxOf(NodeId node) const;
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
    /// Null for a graph that is drawn without its model.
    std::shared_ptr<const Structure> structure;
    Folding folding;
    /// The first is for `graph`. Then come the open bodies, or the earlier of two snapshots overlaid.
    std::vector<ScenePart> parts;
    /// For each subgraph that is not open, the boxes that it is inside.
    std::map<std::size_t, std::vector<std::size_t>> closedBodies;
    std::vector<SceneBox> boxes;
    std::vector<SceneEdge> edges;
    std::vector<SceneStub> stubs;
    std::unique_ptr<EdgeLabels> labels = std::make_unique<EdgeLabels>();
    /// The edges of each box.
    layout::Buckets incoming;
    layout::Buckets outgoing;
    /// In a long graph, labels may stick out of it.
    QRectF bounds;
    /// Of the boxes' faces.
    BandIndex boxIndex;
    BandIndex edgeIndex;
    BandIndex stubIndex;
    /// The open boxes, each after the one that it is in.
    std::vector<std::size_t> frames;

    const Graph& graphOf(std::size_t box) const { return *parts[boxes[box].part].graph; }
    Location locationOf(Target target) const;
    Target targetOf(const Location& location) const;
    /// The box of an op of the scene's own graph, or of the group that it is folded into.
    std::size_t boxOf(NodeId node) const { return boxOf(Target{.node = node}); }
    /// The same for an op of any graph, which may be inside several closed callers.
    std::vector<std::size_t> boxesOf(std::size_t graphIndex, NodeId node) const;
    /// Whether the box stands for more than this op and its weights.
    bool hides(std::size_t box, std::size_t graphIndex) const;
    /// The innermost frame at a point.
    std::size_t frameAt(const QPointF& point) const;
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
