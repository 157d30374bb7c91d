#pragma once

#include <QWidget>

namespace graft {

class Breadcrumb;
class Canvas;

/// A canvas with its minimap, its breadcrumb and its zoom buttons.
class GraphView : public QWidget {
public:
    /// Of two views side by side, both have a slim minimap, and only one needs the buttons.
    enum class Room : std::uint8_t { Whole, Half, HalfWithoutButtons };

    explicit GraphView(const QString& name, Room room = Room::Whole);

    Canvas& canvas() const { return *m_canvas; }
    Breadcrumb& breadcrumb() const { return *m_breadcrumb; }

private:
    void addZoomButtons();

    Canvas* m_canvas;
    Breadcrumb* m_breadcrumb;
};

} // namespace graft
