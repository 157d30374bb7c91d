#pragma once

#include "views/scene/morph.h"
#include "views/scene/overlay.h"
#include "views/scene/overview.h"
#include "views/scene/painter.h"
#include "views/scene/tags.h"

#include <QVariantAnimation>
#include <QWidget>
#include <functional>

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
    bool isMorphing() const { return m_morph.from != nullptr; }
    /// In ascending order.
    std::vector<std::size_t> selectedBoxes() const;
    QRectF visibleArea() const;
    QPointF toView(const QPointF& point) const;
    QPointF toScene(const QPointF& position) const;

    /// Shows a new graph from its inputs, at a readable size.
    void openScene(std::shared_ptr<const Scene> scene);
    /// Shows another snapshot of the same graph. The `anchor` stays where it is on the screen, or else the first
    /// input if it is in view, or else what is near the middle. The rest moves to its new place.
    void changeScene(std::shared_ptr<const Scene> scene, const Target& anchor = {});
    void showMessage(const QString& message);
    void setMarks(Marks marks);
    void setHighlight(std::shared_ptr<const Highlight> highlight);
    void setFound(std::unordered_set<std::size_t> boxes);
    void select(const Target& target);
    /// Selects it as the user would.
    void pick(const Target& target);
    /// Asks for a group or a caller to be opened or closed.
    void toggle(const Target& target);

    void moveCamera(Camera camera, Motion motion);
    /// Brings boxes into view, and moves no further than it must unless `center` is set.
    void reveal(const std::vector<std::size_t>& boxes, bool center);
    void zoomBy(double factor);
    void fit(Motion motion);

Q_SIGNALS:
    /// The user chose something.
    void picked(const graft::Target& target);
    void toggled(const graft::Target& target);
    void selectionChanged();
    void tagClicked(const graft::Mark& mark, bool isDouble);
    /// For what is selected, at this place on the screen.
    void menuRequested(const QPoint& position);
    void cameraMoved();
    void sceneChanged();
    /// The scene, or what is painted over it.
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
    static constexpr double readableZoom = 0.6;

    Target targetAt(const QPointF& position) const;
    std::optional<Tag> tagAt(const QPointF& position) const;
    QString tooltipAt(const QPointF& position) const;
    bool isLeftToRight() const { return m_scene && m_scene->options.isLeftToRight; }
    void endMorph();
    /// Adds the boxes to the selection, or takes out a single one that is in it.
    void pickAlso(const std::vector<std::size_t>& boxes);
    /// Where the camera is, or will be once it has glided there.
    const Camera& destination() const;
    double fittingZoom() const;
    double boundedZoom(double zoom) const;
    void setCamera(const Camera& camera);
    void zoomAt(const QPointF& position, double factor, Motion motion);
    void panBy(const QPointF& pixels, Motion motion);

    void walk(int key);
    void click(const QPointF& position, bool addsToSelection);
    /// The box that would open or close at a double click there, or with `onSign` at a click.
    const SceneBox* toggledAt(const QPointF& position, bool onSign) const;

    std::shared_ptr<const Scene> m_scene;
    Overlay m_overlay;
    std::shared_ptr<const Highlight> m_highlight;
    Overview m_overview;
    QString m_message;
    Camera m_camera;
    Camera m_glideFrom;
    Camera m_glideTo;
    QVariantAnimation m_glide;
    Morph m_morph;
    QVariantAnimation m_morphing;
    /// The camera waits, so that the user sees what has changed.
    std::function<void()> m_afterMorph;
    /// In view coordinates, while the user drags it out.
    std::optional<QRectF> m_band;
    std::optional<QPointF> m_dragFrom;
    bool m_isDragging = false;
    /// A click on a tag may move the camera, and the second half of a double click is still meant for that tag.
    std::optional<Mark> m_clickedMark;
    bool m_hasClickedSign = false;
};

} // namespace graft
