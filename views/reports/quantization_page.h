#pragma once

#include "core/quantize/report.h"
#include "views/op_table.h"
#include "views/reports/report_page.h"

class QComboBox;
class QPushButton;
class QSpinBox;

namespace graft {

class HistogramView;

/// Where a quantization loses accuracy.
class QuantizationPage : public ReportPage {
    Q_OBJECT

public:
    QuantizationPage();

    /// Null for a step that is not a quantization.
    void setReport(Model model, std::shared_ptr<const quantize::Report> report);
    void showSelection(const Location& location) override;

Q_SIGNALS:
    /// The step should be done again, with the ops of these results in float.
    void keepInFloatRequested(const std::vector<std::string>& names);

private:
    const quantize::OpReport* reportOn(const Location& location) const;
    void colorByNoise();
    void showOp(const quantize::OpReport* op);

    QComboBox* m_measure;
    QPushButton* m_keepOne;
    QPushButton* m_keepWorst;
    QSpinBox* m_worstCount;
    OpTable* m_table;
    HistogramView* m_histogram;
    Model m_model;
    std::shared_ptr<const quantize::Report> m_report;
    const quantize::OpReport* m_current = nullptr;
};

} // namespace graft
