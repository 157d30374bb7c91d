#pragma once

#include "app/window/document.h"
#include "views/reports/report_page.h"
#include <map>

namespace graft {

/// Once the user has chosen data, evaluates each step against the original in the background.
class Accuracies : public QObject {
    Q_OBJECT

public:
    explicit Accuracies(Document& document);

    /// Empty while the step waits for its turn, and with no data.
    std::optional<StepAccuracy> of(const SharedStep& step) const;
    /// "top-1 75.0%", or the like; empty if nothing is known.
    QString textFor(const SharedStep& step) const;
    const QString& labels() const { return m_labels; }
    void setLabels(const QString& path);
    /// Tries again the steps that failed or were cancelled.
    void retry();

Q_SIGNALS:
    void changed();

private:
    void restart();
    void evaluateNext();
    void settle(const StepAccuracy& accuracy);

    Document& m_document;
    Runtime m_runtime;
    DataChoice m_data;
    QString m_labels;
    std::map<std::weak_ptr<const Step>, StepAccuracy, std::owner_less<>> m_known;
    std::weak_ptr<const Step> m_running;
    JobLane m_lane{m_document.jobs(), JobLane::Order::Background};
};

} // namespace graft
