#pragma once

#include "views/scene/overlay.h"
#include "views/scene/overview.h"

#include <QVariantAnimation>
#include <QWidget>

namespace graft {

struct Camera {
    /// The point of the scene in the middle of the view.
    QPointF center;
    double zoom = 1;
};

/// Shows a scene, and lets the user move about in it and pick things.
class Canvas : public QWidget {
    Q_OBJECT

public:
    enum class Motion : std::uint8_t { Jump, Glide };

    static constexpr double zoomStep = 1.4;

    explicit Canvas(QWidget* parent = nullptr);

    const std::shared_ptr<const Scene>& scene() const { return m_scene; }
    const Overlay& overlay() const { return m_overlay; }
    const Camera& camera() const { return m_camera; }
    bool isGliding() const { return m_glide.state() == QAbstractAnimation::Running; }
    QRectF visibleArea() const;
    QPointF toView(const QPointF& point) const;

    /// Shows a new graph from its inputs, at a readable size.
    void openScene(std::shared_ptr<const Scene> scene);
    /// Shows another snapshot of the same graph. What both have stays where it is on the screen.
    void changeScene(std::shared_ptr<const Scene> scene);
    void showMessage(const QString& message);
    void setMarks(Marks marks);
    void setHighlight(std::shared_ptr<const Highlight> highlight);
    void select(const Target& target);

    void moveCamera(Camera camera, Motion motion);
    /// Brings boxes into view, and moves no further than it must unless `center` is set.
    void reveal(const std::vector<std::size_t>& boxes, bool center);
    void zoomBy(double factor);
    void fit(Motion motion);

Q_SIGNALS:
    /// The user chose something.
    void picked(const graft::Target& target);
    void activated(const graft::Target& target);
    /// For what is selected, at this place on the screen.
    void menuRequested(const QPoint& position);
    void cameraMoved();
    void contentChanged();
    void resized();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QPointF toScene(const QPointF& position) const;
    Target targetAt(const QPointF& position) const;
    /// Where the camera is, or will be once it has glided there.
    const Camera& destination() const;
    double fittingZoom() const;
    double boundedZoom(double zoom) const;
    void setCamera(const Camera& camera);
    void zoomAt(const QPointF& position, double factor, Motion motion);
    void panBy(const QPointF& pixels, Motion motion);
    void pick(const Target& target);
    void walk(int key);

    std::shared_ptr<const Scene> m_scene;
    Overlay m_overlay;
    Overview m_overview;
    QString m_message;
    Camera m_camera;
    Camera m_glideFrom;
    Camera m_glideTo;
    QVariantAnimation m_glide;
    std::optional<QPointF> m_dragFrom;
    bool m_isDragging = false;
};

} // namespace graft
