#include "views/panels/change_list.h"

#include "core/graph/print.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/overlay.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <QAbstractListModel>
#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>
#include <QTreeView>

#include <ranges>

namespace graft {
namespace {

QString whereText(const ChangeGroup& group)
{
    QStringList parts;
    if (group.rule)
        parts.append(shown(group.rule->name));
    if (group.graph != 0)
        parts.append(ChangeList::tr("subgraph %1").arg(group.graph));
    parts.append(group.place.empty() ? ChangeList::tr("inputs, outputs or metadata") : shown(shortened(group.place)));
    return parts.join(" · ");
}

} // namespace

std::vector<NodeChange> Comparison::changesOf(const ChangeGroup& group) const
{
    std::vector<NodeChange> own;
    own.reserve(group.changes.size());
    for (const std::size_t index : group.changes)
        own.push_back(changes[index]);
    return own;
}

InspectorPage describe(const Comparison& comparison, const ChangeGroup& group)
{
    constexpr std::size_t mostOps = 40;
    InspectorPage page{shown(group.rule ? group.rule->title : group.summary), whereText(group)};
    for (const std::size_t index : group.changes | std::views::take(mostOps)) {
        const NodeChange& change = comparison.changes[index];
        const std::string op = change.node == noNode
                                   ? "the model"
                                   : graphWith(change, comparison.before, comparison.after).node(change.node).op;
        InspectorPage::Section section{shown(fmt::format("{} {}", nameOf(change.kind), op))};
        for (const auto& [field, before, after] : change.fields) {
            if (change.kind == ChangeKind::Changed)
                section.rows.push_back({shown(field),
                                        after.empty() ? "–" : shown(after),
                                        {},
                                        before.empty() ? "" : "was " + shown(before)});
            else if (field != "op")
                section.rows.push_back({shown(field), shown(before + after)});
        }
        page.sections.push_back(std::move(section));
    }
    if (group.changes.size() > mostOps)
        page.warnings.append(
            ChangeList::tr("The first %1 of its %2 ops are listed.").arg(mostOps).arg(group.changes.size()));
    return page;
}

class ChangeList::Rows : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void setComparison(std::shared_ptr<const Comparison> comparison)
    {
        beginResetModel();
        m_comparison = std::move(comparison);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return m_comparison && !parent.isValid() ? static_cast<int>(m_comparison->groups.size()) : 0;
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        const ChangeGroup& group = m_comparison->groups.at(static_cast<std::size_t>(index.row()));
        switch (role) {
        case Qt::DisplayRole:
            return shown(group.summary);
        case Qt::ToolTipRole:
            return plainTooltip(shown(group.summary) + '\n' + whereText(group));
        case TwoLineDelegate::SecondLine:
            return whereText(group);
        case TwoLineDelegate::DotColor:
            return Mark{group.rule, m_comparison->changes[group.changes.front()].kind}.color(currentTheme());
        default:
            return {};
        }
    }

private:
    std::shared_ptr<const Comparison> m_comparison;
};

ChangeList::ChangeList() : m_rows(new Rows(this)), m_totals(plainLabel("summary")), m_list(new QTreeView)
{
    styleList(*m_list, "Changes");
    m_list->setModel(m_rows);
    m_list->setHeaderHidden(true);
    m_list->setUniformRowHeights(true);
    m_list->setItemDelegate(new TwoLineDelegate(this));
    m_totals->setObjectName("Totals");
    m_totals->setWordWrap(true);
    setFocusProxy(m_list);
    connect(m_list->selectionModel(), &QItemSelectionModel::currentChanged, this, &ChangeList::choiceChanged);

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(12, 0, 6, 4);
    heading->addWidget(m_totals, 1);
    for (const int offset : {-1, 1}) {
        auto* button = new QToolButton;
        button->setIcon(themedIcon(offset < 0 ? "up" : "down"));
        button->setToolTip(offset < 0 ? tr("Previous change (Shift+F7)") : tr("Next change (F7)"));
        button->setAccessibleName(button->toolTip());
        button->setFocusPolicy(Qt::NoFocus);
        connect(button, &QToolButton::clicked, this, [this, offset] { goToChange(offset); });
        heading->addWidget(button);
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(heading);
    column->addWidget(m_list);
}

void ChangeList::setComparison(std::shared_ptr<const Comparison> comparison)
{
    if (!comparison)
        m_totals->clear();
    else
        m_totals->setText(comparison->changes.empty() ? tr("No differences.") : shown(totalsText(comparison->changes)));
    m_rows->setComparison(std::move(comparison));
}

std::optional<std::size_t> ChangeList::chosen() const
{
    const QModelIndex index = m_list->currentIndex();
    return index.isValid() ? std::optional(static_cast<std::size_t>(index.row())) : std::nullopt;
}

void ChangeList::choose(std::size_t group)
{
    m_list->setCurrentIndex(m_rows->index(static_cast<int>(group)));
}

void ChangeList::goToChange(int offset)
{
    if (const int count = m_rows->rowCount({}); count > 0)
        choose(static_cast<std::size_t>((std::max(m_list->currentIndex().row() + offset, -1) + count) % count));
}

} // namespace graft
