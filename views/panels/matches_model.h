#pragma once

#include "core/rewrite/matching.h"

#include <QAbstractItemModel>

namespace graft {

/// A row for each rule, those with matches first. Under each are its matches, then its near misses.
class MatchesModel : public QAbstractItemModel {
public:
    /// What a row stands for. The pointers last as long as the analysis.
    struct Entry {
        const Rule* rule = nullptr;
        const FoundMatch* match = nullptr;
        const NearMiss* nearMiss = nullptr;

        const Site* site() const;
    };

    using QAbstractItemModel::QAbstractItemModel;

    void setAnalysis(std::shared_ptr<const Analysis> analysis);
    Entry entryAt(const QModelIndex& index) const;
    QModelIndex indexOf(const Site& site) const;
    int matchCount(const Rule& rule) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Group {
        const Rule* rule = nullptr;
        std::vector<Entry> entries;
        int matches = 0;
    };

    static QVariant ruleData(const Group& group, int role);
    QVariant entryData(const Entry& entry, int role) const;

    std::shared_ptr<const Analysis> m_analysis;
    std::vector<Group> m_groups;
};

} // namespace graft
