#pragma once

#include "views/scene/scene.h"

#include <QWidget>

class QTreeWidget;
class QTreeWidgetItem;

namespace graft {

/// The groups and the bodies of a graph, as a tree.
class OutlinePanel : public QWidget {
    Q_OBJECT

public:
    OutlinePanel();

    /// The branches that were open stay so.
    void setStructure(std::shared_ptr<const Structure> structure, const Folding& folding);
    /// Marks the innermost row that holds it, without a signal.
    void follow(const Location& location);

Q_SIGNALS:
    void chosen(const graft::Location& location);
    /// It should open or close on the canvas.
    void activated(const graft::Location& location);

private:
    const Location& locationOf(const QTreeWidgetItem& item) const;
    void fill(QTreeWidgetItem& item);
    void addMembers(QTreeWidgetItem& parent, std::size_t graph, const Group& group);
    void addRow(QTreeWidgetItem& parent, const Location& location, const QString& title, std::int64_t ops,
                const QString& tip, bool hasChildren);
    bool holds(const Location& row, const Location& location) const;

    QTreeWidget* m_tree;
    std::shared_ptr<const Structure> m_structure;
    Folding m_folding;
    std::vector<Location> m_locations;
    std::vector<Location> m_expanded;
    bool m_isFollowing = false;
};

} // namespace graft
