#pragma once

#include "app/cli/output.h"
#include "core/recipe/recipe.h"
#include "core/runtime/checker.h"

namespace graft::cli {

/// A model on its way from one file to another: its steps, their checks and the report.
class Job {
public:
    /// Reads the model and the data, and fails early if the output cannot be written in its format.
    explicit Job(const Arguments& arguments);

    const Model& model() const { return m_history.result; }
    /// Further fields for the JSON report.
    QJsonObject& report() { return m_report; }

    /// Throws `Error`, naming the step and the model.
    Applied apply(const Command& command);
    void note(std::string text) { m_notes.push_back(std::move(text)); }
    void replay(const Recipe& recipe);
    /// False if there was no need.
    bool convertForOutput();
    /// Checks the steps and the whole, and writes the model unless a check fails.
    Status finish();

private:
    Workbench bench();
    void record(const Command& command, const Applied& applied);
    /// Reports each pass, and returns the message for the first that fails.
    std::string checkSteps(const Checker& checker);
    void reportLatency(const Checker& checker);

    const Arguments& m_arguments;
    Model m_original;
    Rewrite m_history;
    Recipe m_steps;
    Runtime m_runtime;
    std::vector<std::string> m_notes;
    QJsonObject m_report;
    bool m_hasReadData = false;
};

} // namespace graft::cli
