#pragma once

#include "core/probe/divergence.h"
#include "views/scene/overlay.h"

#include <QWidget>

#include <unordered_set>

class QComboBox;
class QLabel;
class QPushButton;
class QStackedWidget;

namespace graft {

class Canvas;
class GraphView;

/// One subgraph of a diff: both snapshots overlaid, or else each alone.
struct DiffScenes {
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
    /// With an `anchor`, they are the last ones folded another way, and the view keeps its place.
    void setScenes(const DiffScenes& scenes, const std::optional<Target>& anchor);
    /// `chosen` are indices into the changes, in ascending order.
    void showChanges(const std::vector<NodeChange>& changes, const std::vector<std::size_t>& chosen, bool reveals);
    void showMessage(const QString& message);

    bool showsValues() const;
    void setShowsValues(bool showsValues);
    /// Colours each op by how far its result differs. With no divergence, the text says why.
    void showDivergence(const Divergence* divergence, const QString& text);

Q_SIGNALS:
    void rangeChosen(int from, int to);
    void sideBySideChosen(bool isSideBySide);
    void showsValuesChanged();
    void picked(const graft::Target& target, bool isBefore);
    void toggled(const graft::Target& target);
    void callerChosen(const graft::Location& location);

private:
    QWidget* makeHeading();
    void link(Canvas& leader, Canvas& follower);

    QComboBox* m_from;
    QComboBox* m_to;
    QPushButton* m_sideBySide;
    QPushButton* m_values;
    QLabel* m_valuesText;
    QStackedWidget* m_pages;
    GraphView* m_both;
    GraphView* m_before;
    GraphView* m_after;
    bool m_isFollowing = false;
};

} // namespace graft
