#pragma once

#include "core/inspect/rewrite_diff.h"
#include "views/panels/inspector_pages.h"

#include <QWidget>

#include <optional>

class QLabel;
class QTreeView;

namespace graft {

/// Two models, and what differs between them.
struct Comparison {
    Model before;
    Model after;
    /// One with no node is about the inputs, outputs or metadata.
    std::vector<NodeChange> changes;
    std::vector<ChangeGroup> groups;

    std::vector<NodeChange> changesOf(const ChangeGroup& group) const;
};

/// Each op of the group, with what differs in it.
InspectorPage describe(const Comparison& comparison, const ChangeGroup& group);

/// The changes of a diff, one row for each rewrite.
class ChangeList : public QWidget {
    Q_OBJECT

public:
    ChangeList();

    /// Null empties it.
    void setComparison(std::shared_ptr<const Comparison> comparison);
    /// An index into the groups.
    std::optional<std::size_t> chosen() const;
    void choose(std::size_t group);
    void goToChange(int offset);

Q_SIGNALS:
    void choiceChanged();

private:
    class Rows;

    Rows* m_rows;
    QLabel* m_totals;
    QTreeView* m_list;
};

} // namespace graft
