#include "views/panels/matches_model.h"

#include "views/panels/two_line_delegate.h"
#include "views/scene/text.h"
#include "views/style.h"

#include <array>
#include <map>

namespace graft {
namespace {

constexpr std::array<std::pair<RuleFamily, const char*>, 9> familyHeadings{{
    {RuleFamily::Own, "Your rules"},
    {RuleFamily::Lowering, "For the target"},
    {RuleFamily::Activations, "Activations"},
    {RuleFamily::Upsampling, "Upsampling"},
    {RuleFamily::Layers, "Layers"},
    {RuleFamily::Layout, "Layout"},
    {RuleFamily::Shapes, "Shapes"},
    {RuleFamily::Quantization, "Quantization"},
    {RuleFamily::Cleanup, "Clean-up"},
}};
constexpr std::size_t optionalSection = familyHeadings.size();
constexpr std::size_t nearMissSection = optionalSection + 1;

std::size_t sectionOf(const Rule& rule, int matches)
{
    if (matches == 0 || rule.isOptional())
        return matches == 0 ? nearMissSection : optionalSection;
    return static_cast<std::size_t>(
        std::ranges::find(familyHeadings, rule.family, [](const auto& row) { return row.first; }) -
        familyHeadings.begin());
}

const char* headingOf(std::size_t section)
{
    if (section < optionalSection)
        return familyHeadings.at(section).second;
    return section == optionalSection ? "Optional" : "Near misses";
}

} // namespace

const Site* MatchesModel::Entry::site() const
{
    if (match)
        return &match->site;
    return nearMiss ? &nearMiss->site : nullptr;
}

void MatchesModel::setSurvey(std::shared_ptr<const Survey> survey, RuleChoices choices, bool listsAll)
{
    beginResetModel();
    m_survey = std::move(survey);
    m_choices = std::move(choices);
    m_groups.clear();
    m_loneNearMisses = 0;
    std::map<const Rule*, Group> byRule;
    if (m_survey) {
        for (const FoundMatch& match : m_survey->findings.matches) {
            byRule[match.site.rule].entries.push_back({match.site.rule, &match});
            ++byRule[match.site.rule].matches;
        }
        for (const NearMiss& nearMiss : m_survey->findings.nearMisses)
            byRule[nearMiss.site.rule].entries.push_back({nearMiss.site.rule, nullptr, &nearMiss});
    }
    std::map<std::size_t, std::vector<Group>> sections;
    for (const Rule* rule : m_choices.rules()) {
        Group& group = byRule[rule];
        group.rule = rule;
        m_loneNearMisses += group.matches == 0 ? static_cast<int>(group.entries.size()) : 0;
        if (group.matches > 0 || (listsAll && !group.entries.empty()))
            sections[sectionOf(*rule, group.matches)].push_back(std::move(group));
    }
    for (auto& [section, groups] : sections) {
        m_groups.push_back({.heading = tr(headingOf(section))});
        std::ranges::move(groups, std::back_inserter(m_groups));
    }
    endResetModel();
}

// An index's id is zero for a rule or a heading, and otherwise one more than the row of its rule.
MatchesModel::Entry MatchesModel::entryAt(const QModelIndex& index) const
{
    const auto row = static_cast<std::size_t>(index.row());
    if (!index.isValid())
        return {};
    return index.internalId() == 0 ? Entry{m_groups[row].rule} : m_groups[index.internalId() - 1].entries[row];
}

QModelIndex MatchesModel::indexOf(const Rule& rule) const
{
    return index(static_cast<int>(std::ranges::find(m_groups, &rule, &Group::rule) - m_groups.begin()), 0, {});
}

QModelIndex MatchesModel::indexOf(const Site& site) const
{
    const QModelIndex rule = indexOf(*site.rule);
    if (!rule.isValid())
        return {};
    const auto& entries = m_groups[static_cast<std::size_t>(rule.row())].entries;
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return *entry.site() == site; });
    return index(static_cast<int>(found - entries.begin()), 0, rule);
}

int MatchesModel::matchCount(const Rule& rule) const
{
    const auto group = std::ranges::find(m_groups, &rule, &Group::rule);
    return group == m_groups.end() ? 0 : group->matches;
}

std::vector<const FoundMatch*> MatchesModel::tour(const Rule* chosen) const
{
    std::vector<const FoundMatch*> matches;
    for (const Group& group : m_groups) {
        if (!group.rule || (group.rule != chosen && (group.rule->isOptional() || m_choices.skips(*group.rule))))
            continue;
        for (const Entry& entry : std::span(group.entries).first(static_cast<std::size_t>(group.matches)))
            matches.push_back(entry.match);
    }
    return matches;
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

Qt::ItemFlags MatchesModel::flags(const QModelIndex& index) const
{
    return entryAt(index).rule ? Qt::ItemIsEnabled | Qt::ItemIsSelectable : Qt::ItemFlags();
}

QVariant MatchesModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    if (index.internalId() != 0)
        return entryData(entryAt(index), role);
    const Group& group = m_groups[static_cast<std::size_t>(index.row())];
    if (group.rule)
        return ruleData(group, role);
    if (role == TwoLineDelegate::IsHeading)
        return true;
    return role == Qt::DisplayRole ? group.heading : QVariant();
}

QVariant MatchesModel::ruleData(const Group& group, int role) const
{
    const Rule& rule = *group.rule;
    const auto priced = m_survey->prices.find(&rule);
    const Price* price = priced == m_survey->prices.end() ? nullptr : &priced->second;
    switch (role) {
    case Qt::DisplayRole:
        return shown(rule.title);
    case Qt::ToolTipRole:
        return plainTooltip(shown(rule.description));
    case Qt::CheckStateRole:
        if (rule.isOptional() || group.matches == 0)
            return {};
        return m_choices.skips(rule) ? Qt::Unchecked : Qt::Checked;
    case TwoLineDelegate::DotColor:
        return ruleColor(rule);
    case TwoLineDelegate::Count:
        return QString::number(group.matches > 0 ? group.matches : std::ssize(group.entries));
    case TwoLineDelegate::SecondLine:
        if (m_choices.skips(rule))
            return tr("%1 · left out").arg(shown(rule.name));
        return shown(rule.name) + (price ? " · " + gainText(price->before, price->after) : "");
    case TwoLineDelegate::Remark:
        return price && price->raisesRuntime() ? sentence(price->runtimeText()) : QString();
    case TwoLineDelegate::RemarkColor:
        return currentTheme().changed;
    case TwoLineDelegate::IsQuiet:
        return group.matches == 0 || m_choices.skips(rule);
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
        QStringList parts;
        if (const Rule* opener = entry.match ? otherOpener(*entry.match) : nullptr)
            parts.append(tr("after %1").arg(shown(opener->name)));
        if (site.graph != 0)
            parts.append(tr("subgraph %1").arg(site.graph));
        return (parts << shown(labelOf(m_survey->model.graph(site.graph), site.root))).join(" · ");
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
