#pragma once

#include <QImage>
#include <QWidget>

namespace graft {

class Canvas;
class Miniature;
struct Scene;

/// The whole graph as a strip, with its marks and the part in view. Each axis has its own scale, since most graphs
/// are a hundred times taller than wide.
class Minimap : public QWidget {
public:
    Minimap(Canvas& canvas, int width);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    QTransform sceneToMap() const;
    void redraw();
    void addMarks(Miniature& map, const Scene& scene, double ratio) const;

    Canvas& m_canvas;
    QImage m_picture;
    bool m_pictureIsDark = false;
};

} // namespace graft
