#pragma once

#include "views/job_lane.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace graft {

/// Names the work that is running, with a way to cancel it. Work that ends quickly never shows.
class ProgressStatus : public QWidget {
public:
    explicit ProgressStatus(const Jobs& jobs);

private:
    void refresh();

    const Jobs& m_jobs;
    QWidget* m_content;
    QLabel* m_label;
    QProgressBar* m_bar;
    QTimer m_delay;
};

} // namespace graft
