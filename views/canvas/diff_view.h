#pragma once

#include "views/scene/overlay.h"

#include <QWidget>

#include <unordered_set>

class QComboBox;
class QPushButton;
class QStackedWidget;

namespace graft {

class Canvas;
class GraphView;

/// One subgraph of a diff: both snapshots overlaid, or else each alone.
struct DiffScenes {
    std::size_t graph = 0;
    std::shared_ptr<const Scene> both;
    std::shared_ptr<const Scene> before;
    std::shared_ptr<const Scene> after;
};

/// Before and after: in one drawing, or side by side and moving together.
class DiffView : public QWidget {
    Q_OBJECT

public:
    DiffView();

    /// The one that zooms and pictures are about.
    Canvas& front() const;
    bool isSideBySide() const;
    void setSideBySide(bool isSideBySide);

    void setSteps(const QStringList& titles, int from, int to);
    void setScenes(const DiffScenes& scenes);
    /// Marks the changes, and brings the chosen ones into view.
    void showChanges(const std::vector<NodeChange>& changes, const std::unordered_set<NodeId>& chosen);
    void showMessage(const QString& message);

Q_SIGNALS:
    void rangeChosen(int from, int to);
    void sideBySideChosen(bool isSideBySide);
    void picked(const graft::Target& target, bool isBefore);

private:
    QWidget* makeHeading();
    void link(Canvas& leader, Canvas& follower);

    QComboBox* m_from;
    QComboBox* m_to;
    QPushButton* m_sideBySide;
    QStackedWidget* m_pages;
    GraphView* m_both;
    GraphView* m_before;
    GraphView* m_after;
    std::size_t m_graph = 0;
    bool m_isFollowing = false;
};

} // namespace graft
