#pragma once

#include "app/window/document.h"
#include "core/check/checker.h"

#include <map>

namespace graft {

/// Checks each step of the document in the background, and the whole model when asked.
class Checks : public QObject {
    Q_OBJECT

public:
    explicit Checks(Document& document);

    std::vector<JobLane*> lanes() { return {&m_onRequest, &m_steps}; }
    Runtime& runtime() { return m_runtime; }

    /// Empty while the step waits for its check.
    std::optional<Verdict> verdictOf(const std::shared_ptr<const Step>& step) const;
    /// Checks again the steps that could not be checked.
    void retry();

    /// Makes it the document's data, once it is known to fit the model. An empty path stands for random inputs.
    void useData(const QString& path);

    struct Result {
        Verdict verdict;
        /// What a pass does not show, each sentence after a space.
        QString caveats;
        /// About the data.
        QStringList warnings;
    };

    /// Gives the worst of the checks of a session's steps so far and of its model against the original.
    using WholeCheck = std::function<Result(const Session&, const std::stop_token&)>;

    /// With the present data, and the verdicts known by now. It may run on any thread.
    WholeCheck wholeCheck();
    void checkModel(std::function<void(const Result&)> done);
    void measureLatency(std::function<void(const Latency&)> done);

Q_SIGNALS:
    void verdictsChanged();
    void dataChanged(const QStringList& warnings);
    void failed(const QString& message);

private:
    void checkNextStep();
    void settle(const Verdict& verdict);

    Document& m_document;
    Runtime m_runtime;
    std::map<std::weak_ptr<const Step>, Verdict, std::owner_less<>> m_verdicts;
    std::weak_ptr<const Step> m_running;

    JobLane m_steps;
    JobLane m_onRequest{JobLane::Order::InTurn};
};

} // namespace graft
