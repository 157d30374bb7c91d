#include "views/canvas/diff_view.h"

#include "views/canvas/canvas.h"
#include "views/canvas/graph_view.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolButton>
#include <QTreeWidget>

namespace graft {
namespace {

void addFields(QTreeWidgetItem& item, const NodeChange& change)
{
    for (const FieldChange& field : change.fields) {
        auto* row = new QTreeWidgetItem(&item, {shown(field.field), shown(field.before), shown(field.after)});
        row->setForeground(0, currentTheme().muted);
        for (int column = 0; column < 3; ++column)
            row->setToolTip(column, plainTooltip(row->text(column)));
    }
}

} // namespace

DiffView::DiffView()
    : m_from(new QComboBox),
      m_to(new QComboBox),
      m_before(new GraphView("Before", GraphView::Room::HalfWithoutButtons)),
      m_after(new GraphView("After", GraphView::Room::Half)),
      m_summary(plainLabel("strong")),
      m_changes(new QTreeWidget)
{
    auto* sides = new QSplitter;
    sides->addWidget(makeSide(tr("Before"), m_from, m_before));
    sides->addWidget(makeSide(tr("After"), m_to, m_after));
    auto* rows = new QSplitter(Qt::Vertical);
    rows->addWidget(sides);
    rows->addWidget(makeChangeList());
    rows->setSizes({700, 300});
    for (QSplitter* splitter : {sides, rows}) {
        splitter->setHandleWidth(1);
        splitter->setChildrenCollapsible(false);
    }
    (new QVBoxLayout(this))->addWidget(rows);
    layout()->setContentsMargins({});
    setFocusProxy(m_changes);
    link(before(), after());
    link(after(), before());
}

Canvas& DiffView::before() const
{
    return m_before->canvas();
}

Canvas& DiffView::after() const
{
    return m_after->canvas();
}

QWidget* DiffView::makeSide(const QString& title, QComboBox* steps, GraphView* view)
{
    steps->setAccessibleName(title);
    steps->setObjectName(title + " step");
    steps->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(steps, &QComboBox::activated, this,
            [this] { Q_EMIT rangeChosen(m_from->currentIndex(), m_to->currentIndex()); });
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(12, 6, 8, 6);
    heading->setSpacing(10);
    heading->addWidget(plainLabel("strong", title));
    heading->addWidget(steps, 1);
    auto* side = new QWidget;
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(heading);
    column->addWidget(view, 1);
    return side;
}

QWidget* DiffView::makeChangeList()
{
    styleList(*m_changes, "Changes");
    m_changes->setRootIsDecorated(true);
    m_changes->setIndentation(18);
    m_changes->setUniformRowHeights(true);
    m_changes->setTextElideMode(Qt::ElideMiddle);
    m_changes->setHeaderLabels({tr("Change"), tr("Before"), tr("After")});
    m_changes->header()->setSectionResizeMode(QHeaderView::Stretch);
    connect(m_changes, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        if (item)
            showChange(m_changes->indexOfTopLevelItem(item->parent() ? item->parent() : item));
    });
    connect(m_changes, &QTreeWidget::itemExpanded, this, [this](QTreeWidgetItem* item) {
        if (item->childCount() == 0)
            addFields(*item, m_comparison->changes.at(static_cast<std::size_t>(m_changes->indexOfTopLevelItem(item))));
    });

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(12, 4, 8, 0);
    heading->addWidget(m_summary, 1);
    for (const int offset : {-1, 1}) {
        auto* button = new QToolButton;
        button->setIcon(themedIcon(offset < 0 ? "up" : "down"));
        button->setToolTip(offset < 0 ? tr("Previous change (Shift+F7)") : tr("Next change (F7)"));
        button->setAccessibleName(button->toolTip());
        connect(button, &QToolButton::clicked, this, [this, offset] { goToChange(offset); });
        heading->addWidget(button);
    }
    auto* list = new QWidget;
    auto* column = new QVBoxLayout(list);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(heading);
    column->addWidget(m_changes);
    return list;
}

void DiffView::link(Canvas& leader, Canvas& follower)
{
    connect(&leader, &Canvas::cameraMoved, this, [this, &leader, &follower] {
        if (m_isFollowing || !leader.scene() || !follower.scene())
            return;
        const QScopedValueRollback guard(m_isFollowing, true);
        Camera camera = leader.camera();
        camera.center += displacement(*leader.scene(), *follower.scene(), camera.center, true);
        follower.moveCamera(camera, Canvas::Motion::Jump);
    });
    connect(&leader, &Canvas::picked, this, [this, &leader, &follower](const Target& target) {
        follower.select(target);
        if (m_comparison)
            Q_EMIT picked(&leader == &before() ? m_comparison->before : m_comparison->after, m_comparison->graph,
                          target);
    });
}

void DiffView::setSteps(const QStringList& titles, int from, int to)
{
    for (const auto& [steps, current] : {std::pair(m_from, from), std::pair(m_to, to)}) {
        steps->clear();
        steps->addItems(titles);
        steps->setCurrentIndex(current);
    }
}

void DiffView::setComparison(std::shared_ptr<const Comparison> comparison, NodeId focus)
{
    m_changes->clear();
    m_comparison = std::move(comparison);
    // Each side has half the room, so it starts a little further out.
    const double zoom = after().scene() ? after().camera().zoom : 0.8;
    before().openScene(m_comparison->beforeScene);
    after().openScene(m_comparison->afterScene);
    after().moveCamera({after().camera().center, zoom}, Canvas::Motion::Jump);
    fillChanges();
    const auto& changes = m_comparison->changes;
    const auto first = std::ranges::find_if(changes, [&](const NodeChange& change) {
        return change.graph == m_comparison->graph && (change.node != noNode || changes.size() == 1) &&
               (focus == noNode || change.node == focus);
    });
    m_changes->setCurrentItem(m_changes->topLevelItem(static_cast<int>(first - changes.begin())));
}

void DiffView::showMessage(const QString& message)
{
    m_changes->clear();
    m_summary->clear();
    m_comparison.reset();
    before().showMessage(message);
    after().showMessage(message);
}

void DiffView::fillChanges()
{
    constexpr std::size_t mostOpen = 300;
    std::array<int, 3> counts{};
    for (const NodeChange& change : m_comparison->changes) {
        counts.at(static_cast<std::size_t>(change.kind)) += change.node == noNode ? 0 : 1;
        const Graph& earlier = m_comparison->before.graph(change.graph);
        const Graph& later = m_comparison->after.graph(change.graph);
        const auto label = [&](const Graph& graph) {
            return graph.has(change.node) ? shown(labelOf(graph, change.node)) : QString();
        };
        const Mark mark{.change = change.kind};
        const QString op = change.node == noNode
                               ? tr("the model")
                               : shown((later.has(change.node) ? later : earlier).node(change.node).op);
        auto* item = new QTreeWidgetItem(m_changes, {mark.tag() + "  " + op, label(earlier), label(later)});
        item->setForeground(0, mark.color(currentTheme()));
        item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
        item->setExpanded(change.kind == ChangeKind::Changed && m_comparison->changes.size() <= mostOpen);
    }
    m_summary->setText(m_comparison->changes.empty()
                           ? tr("No differences")
                           : tr("%1 removed · %2 added · %3 changed").arg(counts[0]).arg(counts[1]).arg(counts[2]));
}

void DiffView::goToChange(int offset)
{
    const int count = m_changes->topLevelItemCount();
    QTreeWidgetItem* item = m_changes->currentItem();
    const int row = m_changes->indexOfTopLevelItem(item && item->parent() ? item->parent() : item);
    if (count == 0)
        return;
    QTreeWidgetItem* next = m_changes->topLevelItem((std::max(row + offset, -1) + count) % count);
    m_changes->setCurrentItem(next);
    m_changes->scrollToItem(next, QAbstractItemView::PositionAtTop);
}

void DiffView::showChange(int row)
{
    const NodeChange& change = m_comparison->changes.at(static_cast<std::size_t>(row));
    if (change.node != noNode && change.graph != m_comparison->graph) {
        Q_EMIT graphNeeded(change.graph, change.node);
        return;
    }
    for (Canvas* canvas : {&before(), &after()}) {
        if (canvas->scene())
            canvas->setMarks(changeMarks(*canvas->scene(), m_comparison->graph, m_comparison->changes, change.node));
    }
    if (change.kind == ChangeKind::Changed)
        m_changes->topLevelItem(row)->setExpanded(true);
    if (Canvas& leader = change.kind == ChangeKind::Removed ? before() : after(); leader.scene())
        leader.reveal({leader.scene()->boxOf(change.node)}, true);
}

} // namespace graft
