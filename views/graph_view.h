#pragma once

#include <QWidget>

namespace graft {

class Canvas;

/// A canvas with its minimap and its zoom buttons.
class GraphView : public QWidget {
public:
    explicit GraphView(const QString& name);

    Canvas& canvas() const { return *m_canvas; }

private:
    Canvas* m_canvas;
};

} // namespace graft
