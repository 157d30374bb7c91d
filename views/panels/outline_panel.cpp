#include "views/panels/outline_panel.h"

#include "core/graph/lists.h"
#include "views/panels/inspector_pages.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QTreeWidget>

#include <map>
#include <ranges>

namespace graft {

OutlinePanel::OutlinePanel() : m_tree(new QTreeWidget)
{
    styleList(*m_tree, "Outline");
    m_tree->setColumnCount(2);
    m_tree->setHeaderHidden(true);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(14);
    m_tree->setUniformRowHeights(true);
    m_tree->setExpandsOnDoubleClick(false);
    m_tree->setTextElideMode(Qt::ElideMiddle);
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_tree->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(plainLabel("heading", tr("OUTLINE")));
    column->addWidget(m_tree);
    setFocusProxy(m_tree);

    connect(m_tree, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
        if (!contains(m_expanded, locationOf(*item)))
            m_expanded.push_back(locationOf(*item));
        fill(*item);
    });
    connect(m_tree, &QTreeWidget::itemCollapsed, this,
            [this](const QTreeWidgetItem* item) { std::erase(m_expanded, locationOf(*item)); });
    connect(m_tree, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!m_isFollowing && !m_tree->selectedItems().isEmpty())
            Q_EMIT chosen(Location(locationOf(*m_tree->selectedItems().front())));
    });
    connect(m_tree, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { Q_EMIT activated(Location(locationOf(*item))); });
}

const Location& OutlinePanel::locationOf(const QTreeWidgetItem& item) const
{
    return m_locations.at(item.data(0, Qt::UserRole).toUInt());
}

void OutlinePanel::setStructure(std::shared_ptr<const Structure> structure, const Folding& folding)
{
    if (m_structure == structure && m_folding.isFolded == folding.isFolded)
        return;
    const QScopedValueRollback guard(m_isFollowing, true);
    m_structure = std::move(structure);
    m_folding = folding;
    m_tree->clear();
    m_locations.clear();
    addMembers(*m_tree->invisibleRootItem(), m_structure->root, m_structure->outline(m_structure->root).whole());
}

void OutlinePanel::addRow(QTreeWidgetItem& parent, const Location& location, const QString& title, std::int64_t ops,
                          const QString& tip, bool hasChildren)
{
    auto* item = new QTreeWidgetItem(&parent, {title, ops > 0 ? QString::number(ops) : QString()});
    item->setData(0, Qt::UserRole, static_cast<uint>(m_locations.size()));
    m_locations.push_back(location);
    item->setToolTip(0, plainTooltip(title + '\n' + tip));
    item->setToolTip(1, tr("Ops"));
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setChildIndicatorPolicy(hasChildren ? QTreeWidgetItem::ShowIndicator : QTreeWidgetItem::DontShowIndicator);
    if (contains(m_expanded, location)) {
        item->setExpanded(true);
        fill(*item);
    }
}

void OutlinePanel::addMembers(QTreeWidgetItem& parent, std::size_t graph, const Group& group)
{
    const Outline& outline = m_structure->outline(graph);
    std::map<Place, NodeId> callers;
    for (const Caller& caller : m_structure->callers | std::views::values | std::views::join) {
        if (caller.graph == graph && group.range.holds(outline.placeOf(caller.node)))
            callers[outline.placeOf(caller.node)] = caller.node;
    }
    for (const auto& [node, inner, range] : outline.membersOf(group)) {
        const auto first = callers.lower_bound(range.begin);
        const auto end = callers.lower_bound(range.end);
        if (inner && m_folding.foldsGraph(*m_structure, graph)) {
            addRow(parent, {graph, {.group = inner->id}}, shown(inner->title()), inner->ops, shown(inner->contents),
                   !inner->children.empty() || first != end);
            continue;
        }
        for (const NodeId id : std::ranges::subrange(first, end) | std::views::values) {
            const Node& caller = outline.graph->node(id);
            const std::string composite = outline.graph->dialect().compositeName(caller);
            addRow(parent, {graph, {.node = id}}, shown(composite.empty() ? caller.op : composite), 0,
                   shown(labelOf(*outline.graph, id)), true);
        }
    }
}

void OutlinePanel::fill(QTreeWidgetItem& item)
{
    const auto [graph, target] = locationOf(item);
    if (item.childCount() > 0)
        return;
    const Outline& outline = m_structure->outline(graph);
    if (target.node == noNode)
        return addMembers(item, graph, target.empty() ? outline.whole() : *outline.find(target.group));
    for (const Call& call : callsOf(m_structure->model, outline.graph->node(target.node))) {
        // A ring of calls would have no end.
        if (!m_structure->parts.contains(call.graph) ||
            m_structure->wayTo(call.graph).size() <= m_structure->wayTo(graph).size())
            continue;
        const Group& whole = m_structure->outline(call.graph).whole();
        const auto isInIt = [&](const Caller& caller) { return caller.graph == call.graph; };
        addRow(item, {call.graph}, shown(call.title), whole.ops, graphTitle(m_structure->model, call.graph),
               m_folding.foldsGraph(*m_structure, call.graph) ||
                   std::ranges::any_of(m_structure->callers | std::views::values | std::views::join, isInIt));
    }
}

bool OutlinePanel::holds(const Location& row, const Location& location) const
{
    if (row.graph != location.graph) {
        return std::ranges::any_of(m_structure->wayTo(location.graph), [&](const Caller& caller) {
            return caller.graph == row.graph && holds(row, {caller.graph, {.node = caller.node}});
        });
    }
    const Outline& outline = m_structure->outline(row.graph);
    const Group* outer = outline.find(row.target.group);
    const Group* inner = outline.find(location.target.group);
    if (row.target.empty() || row.target == location.target)
        return true;
    return outer && (inner ? contains(outline.groupsAround(*inner), outer)
                           : outer->range.holds(outline.placeOf(location.target.node)));
}

void OutlinePanel::follow(const Location& location)
{
    const QScopedValueRollback guard(m_isFollowing, true);
    QTreeWidgetItem* found = nullptr;
    for (QTreeWidgetItem* parent = m_tree->invisibleRootItem(); parent;) {
        QTreeWidgetItem* next = nullptr;
        for (int row = 0; row < parent->childCount() && !next; ++row)
            next = holds(locationOf(*parent->child(row)), location) ? parent->child(row) : nullptr;
        if (next)
            fill(*(found = next));
        parent = next && locationOf(*next) != location ? next : nullptr;
    }
    m_tree->setCurrentItem(found);
}

} // namespace graft
