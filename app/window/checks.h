#pragma once

#include "app/window/document.h"
#include "core/runtime/checker.h"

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

    /// The worst of the checks of the steps so far and of the model against the original, for the current step.
    /// With it comes what a pass does not show, each sentence after a space.
    void checkModel(std::function<void(const Verdict&, const QString& provisos)> done);
    void measureLatency(std::function<void(const Latency&)> done);

Q_SIGNALS:
    void verdictsChanged();
    void dataChanged();
    void failed(const QString& message);

private:
    void checkNextStep();
    void settle(const Verdict& verdict);
    std::function<Checker(const std::stop_token&)> checkerMaker();

    Document& m_document;
    Runtime m_runtime;
    std::map<std::weak_ptr<const Step>, Verdict, std::owner_less<>> m_verdicts;
    std::weak_ptr<const Step> m_running;

    JobLane m_steps;
    JobLane m_onRequest;
};

} // namespace graft
