#pragma once

#include "core/rewrite/rule.h"
#include "views/job_lane.h"

namespace graft {

/// The user's own rules, for all tabs. The settings keep the names of their files, and all text that no file has.
class RuleBook : public QObject {
    Q_OBJECT

public:
    struct Sheet {
        /// Empty for the first, which has no file.
        QString path;
        QString text;
        bool isEdited = false;
        /// Why it cannot be read or used; its rules are then left out.
        QString problem;
        RuleList rules;
    };

    RuleBook();

    const std::vector<Sheet>& sheets() const { return m_sheets; }
    RuleList rules() const;

    void setText(std::size_t sheet, const QString& text);
    /// Adds a line to the first sheet, under a name that no rule has.
    void addRule(const QString& line);
    void open(const QString& path);
    /// The first sheet is empty afterwards, since the file has its rules.
    void save(std::size_t sheet, const QString& path);
    void forget(std::size_t sheet);

Q_SIGNALS:
    void changed();
    /// The user will want to see it.
    void needed(std::size_t sheet);
    void failed(const QString& message);

private:
    std::size_t sheetAt(const QString& path);
    void read(const QString& path);
    void settle();

    std::vector<Sheet> m_sheets{1};
    std::map<QString, QString> m_unreadable;
    Jobs m_jobs;
    JobLane m_files{m_jobs, JobLane::Order::InTurn};
};

} // namespace graft
