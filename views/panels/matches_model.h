#pragma once

#include "core/session/survey.h"

#include <QAbstractItemModel>

namespace graft {

/// A row for each rule that matches, under the heading of its family. Under each are its matches, then its near misses.
class MatchesModel : public QAbstractItemModel {
public:
    /// What a row stands for. The pointers last as long as the survey.
    struct Entry {
        const Rule* rule = nullptr;
        const FoundMatch* match = nullptr;
        const NearMiss* nearMiss = nullptr;

        const Site* site() const;
    };

    using QAbstractItemModel::QAbstractItemModel;

    /// Rules with nothing but near misses are listed last, and only with `listsAll`.
    void setSurvey(std::shared_ptr<const Survey> survey, RuleChoices choices, bool listsAll);
    const std::shared_ptr<const Survey>& survey() const { return m_survey; }
    const RuleChoices& choices() const { return m_choices; }
    Entry entryAt(const QModelIndex& index) const;
    QModelIndex indexOf(const Rule& rule) const;
    QModelIndex indexOf(const Site& site) const;
    int matchCount(const Rule& rule) const;
    /// Those of the rules that have no match.
    int loneNearMisses() const { return m_loneNearMisses; }
    /// The matches that F8 goes through, from the top of the list down.
    std::vector<const FoundMatch*> tour(const Rule* chosen) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;

private:
    /// With no rule, it is a heading.
    struct Group {
        const Rule* rule = nullptr;
        QString heading;
        std::vector<Entry> entries;
        int matches = 0;
    };

    QVariant ruleData(const Group& group, int role) const;
    QVariant entryData(const Entry& entry, int role) const;

    std::shared_ptr<const Survey> m_survey;
    RuleChoices m_choices;
    std::vector<Group> m_groups;
    int m_loneNearMisses = 0;
};

} // namespace graft
