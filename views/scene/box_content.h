#pragma once

#include "views/scene/ruler.h"
#include "views/scene/scene.h"

#include <functional>

namespace graft {

/// Writes the text of boxes, and sizes them to it.
class BoxWriter {
public:
    BoxWriter(const Graph& graph, const SceneOptions& options, Rulers& rulers)
        : m_graph(graph), m_options(options), m_rulers(rulers)
    {
    }

    void writeEnd(SceneBox& box, const QString& title, bool isBrief);
    /// `isRow` tells the inputs that are shown inside the box from those that come by an edge.
    void writeOp(SceneBox& box, const std::function<bool(ValueId)>& isRow);
    void writeGroup(SceneBox& box, const Outline& outline, std::optional<double> share);
    /// Leaves it only a title, which the layout grows into a frame.
    void makeFrame(SceneBox& box, const QString& title);

private:
    void addConstantRows(SceneBox& box, const Node& node, const std::function<bool(ValueId)>& isRow);
    void addChosenRows(SceneBox& box, const Node& node);
    void setTitle(SceneBox& box, const QString& title, double limit, Qt::TextElideMode mode);
    void measure(SceneBox& box);

    const Graph& m_graph;
    const SceneOptions& m_options;
    Rulers& m_rulers;
};

/// "f32", "i8".
QString shortName(DType dtype);

} // namespace graft
