#pragma once

#include "core/graph/ids.h"
#include "views/scene/band_index.h"

#include <QString>

#include <map>
#include <mutex>

namespace graft {

struct Scene;
struct SceneEdge;
struct Value;

/// "1×8×8×3 f32".
QString typeCaption(const Value& value);
QString edgeCaption(const Scene& scene, const SceneEdge& edge);
/// From left to right, a box has one label: that of this edge, unless it is null.
const SceneEdge* labelledEdge(const Scene& scene, std::size_t box);

struct SceneLabel {
    QRectF rect;
    QString text;
    ValueId value = noValue;
    /// The box that makes it.
    std::size_t box = 0;
};

/// Each tensor's shape and type, beside an edge that carries it, wherever there is room. The labels of a strip of the
/// scene are placed when they are first asked for, and do not depend on the order of asking. Any thread may ask.
class EdgeLabels {
public:
    /// The labels under the boxes that end at some heights.
    struct Strip {
        std::vector<SceneLabel> labels;
        /// Relative to the top of the strip.
        BandIndex index;
        double top = 0;
    };

    std::vector<SceneLabel> within(const Scene& scene, const QRectF& area);

private:
    const Strip& stripAt(const Scene& scene, int number);

    std::mutex m_mutex;
    std::map<int, Strip> m_strips;
};

} // namespace graft
