#pragma once

#include "app/cli/commands.h"
#include "core/session/session.h"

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
    void warnLater(std::string text) { m_warnings.push_back(std::move(text)); }
    void replay(const Recipe& recipe);
    /// False if there was no need.
    bool convertForOutput();
    /// Checks the steps and the whole, and writes the model unless a check fails.
    Status finish();

private:
    Workbench bench();
    void record(const Step& step);
    /// Reports each pass, and returns the message for the first that fails.
    std::string checkSteps(const Checker& checker);
    void reportLatency(const Checker& checker);
    void warnOfIdleFlags();

    const Arguments& m_arguments;
    Session m_session;
    Runtime m_runtime;
    std::vector<std::string> m_notes;
    std::vector<std::string> m_warnings;
    QJsonObject m_report;
};

} // namespace graft::cli
