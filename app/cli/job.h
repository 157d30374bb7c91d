#pragma once

#include "app/cli/commands.h"
#include "core/session/session.h"
#include <QJsonArray>

namespace graft::cli {

/// A model on its way from one file to another: its session, the checks and the report.
class Job {
public:
    /// Reads the model, and fails early if an output cannot be written in its format or its place.
    explicit Job(const Arguments& arguments);

    const Model& model() const { return m_session.model(); }
    /// Further fields for the JSON report.
    QJsonObject& report() { return m_report; }

    SharedStep apply(const Command& command);
    void note(std::string text) { m_notes.push_back(std::move(text)); }
    void warnOfNoEffect(std::string text) { m_warnings.push_back({"no-effect", std::move(text)}); }
    void replay(const Recipe& recipe) { record(m_session.replay(recipe, context())); }
    std::vector<SharedStep> optimizeAndConvert(const std::vector<std::string>& rules);

    /// Checks the steps and the whole, and writes the model unless a check fails.
    Status finish();

private:
    StepContext context();
    std::vector<SharedStep> record(std::vector<SharedStep> steps);
    void reportPass(const Pass& pass, const Verdict& verdict);
    void reportLatency();
    void warnOfUnusedFlags();
    void noteRuntime();
    /// With `--strict`: why the model is not written, and the exit status.
    std::optional<std::pair<std::string, Status>> strictRefusal(const Verdict& whole) const;

    const Arguments& m_arguments;
    Session m_session;
    Runtime m_runtime;
    std::vector<std::string> m_notes;
    Diagnostics m_warnings;
    QJsonArray m_passes;
    /// The message for the pass that failed its check.
    std::string m_failure;
    QJsonObject m_report;
};

} // namespace graft::cli
