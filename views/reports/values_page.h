#pragma once

#include "core/inspect/constant_view.h"
#include "views/reports/report_page.h"

class QComboBox;
class QPushButton;
class QTableView;

namespace graft {

class HistogramView;

/// The numbers of one constant.
class ValuesPage : public ReportPage {
    Q_OBJECT

public:
    ValuesPage();

    bool wantsDequantized() const;
    const std::shared_ptr<const ConstantView>& constant() const { return m_constant; }
    /// A null constant empties the page.
    void setConstant(std::shared_ptr<const ConstantView> constant, const Statistics& statistics);

Q_SIGNALS:
    void formChanged();
    void saveRequested();

private:
    QComboBox* m_form;
    QPushButton* m_save;
    QTableView* m_table;
    HistogramView* m_histogram;
    std::shared_ptr<const ConstantView> m_constant;
};

} // namespace graft
