#pragma once

#include <QWidget>

namespace graft {

class Canvas;

/// A canvas with its minimap and its zoom buttons.
class GraphView : public QWidget {
public:
    /// Of two views side by side, both have a slim minimap, and only one needs the buttons.
    enum class Room : std::uint8_t { Whole, Half, HalfWithoutButtons };

    explicit GraphView(const QString& name, Room room = Room::Whole);

    Canvas& canvas() const { return *m_canvas; }

private:
    void addZoomButtons();

    Canvas* m_canvas;
};

} // namespace graft
