#pragma once

#include "views/scene/overlay.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QTreeWidget;

namespace graft {

class Canvas;
class GraphView;

/// Two snapshots, what differs between them, and one subgraph of each drawn.
struct Comparison {
    Model before;
    Model after;
    /// One with no node is about the inputs, outputs or metadata.
    std::vector<NodeChange> changes;
    std::size_t graph = 0;
    std::shared_ptr<const Scene> beforeScene;
    std::shared_ptr<const Scene> afterScene;
};

/// Before and after, side by side and moving together, over a list of the changes.
class DiffView : public QWidget {
    Q_OBJECT

public:
    DiffView();

    Canvas& before() const;
    Canvas& after() const;

    void setSteps(const QStringList& titles, int from, int to);
    /// Goes to the change of `focus`, or else to the first one in the subgraph that is drawn.
    void setComparison(std::shared_ptr<const Comparison> comparison, NodeId focus);
    void showMessage(const QString& message);
    void goToChange(int offset);

Q_SIGNALS:
    void rangeChosen(int from, int to);
    /// The user chose a change in a subgraph that is not drawn.
    void graphNeeded(std::size_t graph, graft::NodeId focus);
    void picked(const graft::Model& model, std::size_t graph, const graft::Target& target);

private:
    QWidget* makeSide(const QString& title, QComboBox* steps, GraphView* view);
    QWidget* makeChangeList();
    void link(Canvas& leader, Canvas& follower);
    void fillChanges();
    void showChange(int row);

    QComboBox* m_from;
    QComboBox* m_to;
    GraphView* m_before;
    GraphView* m_after;
    QLabel* m_summary;
    QTreeWidget* m_changes;
    std::shared_ptr<const Comparison> m_comparison;
    bool m_isFollowing = false;
};

} // namespace graft
