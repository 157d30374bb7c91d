#include "views/panels/matches_model.h"

#include "core/rewrite/catalog.h"
#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/scene/theme.h"

namespace graft {

const Site* MatchesModel::Entry::site() const
{
    if (match)
        return &match->site;
    return nearMiss ? &nearMiss->site : nullptr;
}

void MatchesModel::setAnalysis(std::shared_ptr<const Analysis> analysis)
{
    beginResetModel();
    m_analysis = std::move(analysis);
    m_groups.clear();
    for (const Rule* rule : m_analysis ? allRules() : RuleList{}) {
        Group& group = m_groups.emplace_back(Group{rule});
        for (const FoundMatch& match : m_analysis->findings.matches) {
            if (match.site.rule == rule)
                group.entries.push_back({rule, &match});
        }
        group.matches = static_cast<int>(group.entries.size());
        for (const NearMiss& nearMiss : m_analysis->findings.nearMisses) {
            if (nearMiss.site.rule == rule)
                group.entries.push_back({rule, nullptr, &nearMiss});
        }
    }
    std::erase_if(m_groups, [](const Group& group) {
        return group.rule->family == RuleFamily::Lowering && group.entries.empty();
    });
    std::ranges::stable_sort(m_groups, {},
                             [](const Group& group) { return std::pair(group.matches == 0, group.entries.empty()); });
    endResetModel();
}

// An index's id is zero for a rule, and otherwise one more than the row of its rule.
MatchesModel::Entry MatchesModel::entryAt(const QModelIndex& index) const
{
    const auto row = static_cast<std::size_t>(index.row());
    if (!index.isValid())
        return {};
    return index.internalId() == 0 ? Entry{m_groups[row].rule} : m_groups[index.internalId() - 1].entries[row];
}

QModelIndex MatchesModel::indexOf(const Site& site) const
{
    for (std::size_t group = 0; group < m_groups.size(); ++group) {
        const auto& entries = m_groups[group].entries;
        const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return *entry.site() == site; });
        if (found != entries.end())
            return createIndex(static_cast<int>(found - entries.begin()), 0, group + 1);
    }
    return {};
}

int MatchesModel::matchCount(const Rule& rule) const
{
    const auto group = std::ranges::find(m_groups, &rule, &Group::rule);
    return group == m_groups.end() ? 0 : group->matches;
}

QModelIndex MatchesModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, parent.isValid() ? parent.row() + 1 : 0)
                                         : QModelIndex();
}

QModelIndex MatchesModel::parent(const QModelIndex& child) const
{
    return child.internalId() == 0 ? QModelIndex()
                                   : createIndex(static_cast<int>(child.internalId()) - 1, 0, quintptr{0});
}

int MatchesModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return static_cast<int>(m_groups.size());
    return parent.internalId() == 0 ? static_cast<int>(m_groups[static_cast<std::size_t>(parent.row())].entries.size())
                                    : 0;
}

int MatchesModel::columnCount(const QModelIndex& /*parent*/) const
{
    return 1;
}

QVariant MatchesModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    return index.internalId() == 0 ? ruleData(m_groups[static_cast<std::size_t>(index.row())], role)
                                   : entryData(entryAt(index), role);
}

QVariant MatchesModel::ruleData(const Group& group, int role)
{
    const std::int64_t nearMisses = std::ssize(group.entries) - group.matches;
    switch (role) {
    case Qt::DisplayRole:
        return shown(group.rule->name);
    case Qt::ToolTipRole:
        return plainTooltip(shown(group.rule->description));
    case TwoLineDelegate::DotColor:
        return ruleColor(*group.rule);
    case TwoLineDelegate::Count:
        return QString::number(group.matches) + (nearMisses > 0 ? tr(" · %1 near").arg(nearMisses) : QString());
    case TwoLineDelegate::IsQuiet:
        return group.matches == 0;
    default:
        return {};
    }
}

QVariant MatchesModel::entryData(const Entry& entry, int role) const
{
    const Site& site = *entry.site();
    const auto title = [&] {
        return entry.match ? shown(entry.match->match.summary) : tr("Near miss: %1").arg(shown(entry.nearMiss->reason));
    };
    const auto place = [&] {
        const QString label = shown(labelOf(m_analysis->model.graph(site.graph), site.root));
        return site.graph == 0 ? label : tr("subgraph %1 · ").arg(site.graph) + label;
    };
    switch (role) {
    case Qt::DisplayRole:
        return title();
    case Qt::ToolTipRole:
        return plainTooltip(title() + "\n" + place());
    case TwoLineDelegate::SecondLine:
        return place();
    case TwoLineDelegate::IsQuiet:
        return entry.match == nullptr;
    default:
        return {};
    }
}

} // namespace graft
