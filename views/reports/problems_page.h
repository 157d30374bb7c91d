#pragma once

#include "views/op_table.h"
#include "views/reports/report_page.h"

class QComboBox;

namespace graft {

/// An op that a target refuses, or that is in the way of a conversion.
struct Problem {
    std::size_t graph = 0;
    NodeId node = noNode;
    /// A word for the graph.
    std::string cause;
    std::string reason;
    std::string remedy;
};

class ProblemsPage : public ReportPage {
    Q_OBJECT

public:
    /// The first of the targets stands for none.
    explicit ProblemsPage(const QStringList& targets);

    void setTarget(int index);
    void setProblems(const Model& model, const QString& summary, const std::vector<Problem>& problems);
    void showSelection(const Location& location) override { m_table->showOp(location); }

Q_SIGNALS:
    void targetChosen(int index);

private:
    QComboBox* m_target;
    OpTable* m_table;
};

} // namespace graft
