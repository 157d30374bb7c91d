#pragma once

#include "views/scene/scene.h"

#include <QWidget>

#include <unordered_set>

namespace graft {

class Canvas;

/// Lies over a canvas, and lets the user drag an end of an edge to another source.
class EdgeDrag : public QWidget {
    Q_OBJECT

public:
    /// It grabs nothing unless `isAllowed`.
    EdgeDrag(Canvas& canvas, std::function<bool()> isAllowed);

    /// Those in sight whose result can take the place of the dragged one as it is.
    std::vector<std::size_t> litBoxes() const;

Q_SIGNALS:
    /// The reader is an op or an output.
    void rewired(const graft::Location& reader, graft::ValueId from, graft::ValueId to);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    struct Grip {
        std::size_t edge = 0;
        /// In the scene.
        QPointF point;

        bool operator==(const Grip&) const = default;
    };

    std::optional<Grip> gripAt(const QPointF& position) const;
    /// What the box gives the dragged edge; `noValue` if that is nothing.
    ValueId tensorOf(std::size_t box) const;
    std::size_t boxAt(const QPointF& position) const;
    bool move(const QMouseEvent& event);
    void drop();
    void stop();

    Canvas& m_canvas;
    std::function<bool()> m_isAllowed;
    std::optional<Grip> m_grip;
    std::optional<QPointF> m_pressed;
    bool m_isDragging = false;
    QPointF m_pointer;
    std::unordered_set<NodeId> m_downstream;
};

} // namespace graft
