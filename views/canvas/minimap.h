#pragma once

#include <QImage>
#include <QWidget>

#include <memory>

namespace graft {

class Canvas;
class BoxTints;
struct Scene;

/// The whole graph as a strip, with its marks and the part in view. Each axis has its own scale, since most graphs
/// are a hundred times taller than wide.
class Minimap : public QWidget {
public:
    Minimap(Canvas& canvas, int thickness);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    /// Swaps the axes of a graph that runs from left to right, or swaps them back.
    QTransform upright() const;
    QTransform sceneToMap() const;
    QRectF areaShown() const;
    void drawGraph();
    void drawMarks();

    Canvas& m_canvas;
    bool m_isLeftToRight = false;
    /// The graph without its marks, which change more often, and what it was drawn from.
    QImage m_graph;
    std::shared_ptr<const Scene> m_scene;
    std::shared_ptr<const BoxTints> m_tints;
    QImage m_picture;
    bool m_pictureIsDark = false;
};

} // namespace graft
