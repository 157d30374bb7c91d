#include "views/reports/report_page.h"

#include "views/style.h"

#include <QBoxLayout>
#include <QLabel>

namespace graft {

#define GRAFT_REPORT(make) ReportKind make();
#include "views/reports/reports.inc"
#undef GRAFT_REPORT

std::vector<ReportKind> reportKinds()
{
    return {
#define GRAFT_REPORT(make) make(),
#include "views/reports/reports.inc"
#undef GRAFT_REPORT
    };
}

ReportPage::ReportPage(ReportHost& host, const QString& name)
    : m_host(host),
      m_summary(plainLabel("summary")),
      m_warnings(plainLabel("warning")),
      m_heading(new QHBoxLayout),
      m_body(new QWidget),
      m_filler(new QWidget)
{
    setObjectName(name);
    m_summary->setObjectName(name + " summary");
    m_warnings->setObjectName(name + " warnings");
    m_warnings->setContentsMargins(12, 0, 12, 4);
    for (QLabel* label : {m_summary, m_warnings}) {
        label->setWordWrap(true);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }
    m_heading->setContentsMargins(12, 6, 8, 6);
    m_heading->setSpacing(6);
    m_heading->addWidget(m_summary, 1);
    (new QHBoxLayout(m_body))->setContentsMargins({});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(m_heading);
    column->addWidget(m_warnings);
    column->addWidget(m_body, 1);
    column->addWidget(m_filler, 1);
    setSummary({});
}

void ReportPage::showMessage(const QString& message)
{
    setSummary(message);
    m_body->hide();
    m_filler->show();
    setHighlight(nullptr);
}

void ReportPage::addControl(QWidget* control)
{
    m_heading->addWidget(control);
}

QBoxLayout& ReportPage::body() const
{
    return *static_cast<QBoxLayout*>(m_body->layout());
}

void ReportPage::setSummary(const QString& summary, const QString& warnings)
{
    m_summary->setText(summary);
    m_warnings->setText(warnings);
    m_warnings->setVisible(!warnings.isEmpty());
    m_body->show();
    m_filler->hide();
}

void ReportPage::setHighlight(std::shared_ptr<const Highlight> highlight)
{
    m_highlight = std::move(highlight);
    Q_EMIT highlightChanged();
}

} // namespace graft
