#include "views/panels/progress_status.h"

#include "views/style.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace graft {

ProgressStatus::ProgressStatus(const Jobs& jobs)
    : m_jobs(jobs), m_content(new QWidget), m_label(plainLabel("muted")), m_bar(new QProgressBar)
{
    m_bar->setTextVisible(false);
    m_bar->setFixedWidth(110);
    auto* cancel = new QPushButton(tr("Cancel"));
    cancel->setObjectName("Cancel work");
    auto* row = new QHBoxLayout(m_content);
    row->setContentsMargins({});
    row->addStretch();
    row->addWidget(m_label);
    row->addWidget(m_bar);
    row->addWidget(cancel);

    m_delay.setSingleShot(true);
    m_delay.setInterval(200);
    connect(&m_delay, &QTimer::timeout, m_content, &QWidget::show);
    connect(cancel, &QPushButton::clicked, this, [this] {
        if (JobLane* lane = m_jobs.busyLane())
            lane->cancel();
    });
    connect(&jobs, &Jobs::changed, this, &ProgressStatus::refresh);
    connect(&jobs, &Jobs::progressChanged, this, &ProgressStatus::refresh);
    // The status bar keeps its height, so the graph does not jump.
    QSizePolicy policy = m_content->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_content->setSizePolicy(policy);
    m_content->hide();
    (new QHBoxLayout(this))->addWidget(m_content);
    layout()->setContentsMargins({});
}

void ProgressStatus::refresh()
{
    const JobLane* lane = m_jobs.busyLane();
    if (!lane) {
        m_delay.stop();
        m_content->hide();
        return;
    }
    m_label->setText(lane->label() + "…");
    m_bar->setRange(0, lane->progress() ? 100 : 0);
    m_bar->setValue(static_cast<int>(100 * lane->progress().value_or(0)));
    if (m_content->isHidden() && !m_delay.isActive())
        m_delay.start();
}

} // namespace graft
