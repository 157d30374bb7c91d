#pragma once

#include "app/window/document.h"
#include "core/check/checker.h"

namespace graft {

/// Checks each step of the document in the background, and the whole model when asked.
class Checks : public QObject {
    Q_OBJECT

public:
    explicit Checks(Document& document);

    /// For a check on any thread, with the present data. The job gives it its stop token.
    StepContext context() { return {m_runtime, {}, {}, m_document.choices().data}; }
    const StepVerdicts& verdicts() const { return m_verdicts; }

    /// Empty while the step waits for its check.
    std::optional<Verdict> verdictOf(const std::shared_ptr<const Step>& step) const;
    /// Checks again the steps that could not be checked.
    void retry();

    /// Makes it the document's data, once it is known to fit the model. An empty path stands for random inputs.
    void useData(const QString& path, const std::function<void()>& then = {});

    void checkModel(std::function<void(const ModelCheck&)> done);

Q_SIGNALS:
    void verdictsChanged();
    void dataChanged(const QStringList& warnings);

private:
    void checkNextStep();
    void settle(const Verdict& verdict);

    Document& m_document;
    Runtime m_runtime;
    StepVerdicts m_verdicts;
    std::weak_ptr<const Step> m_running;

    JobLane m_steps{m_document.jobs(), JobLane::Order::Background};
    JobLane m_onRequest{m_document.jobs(), JobLane::Order::InTurn};
};

} // namespace graft
