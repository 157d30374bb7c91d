#pragma once

#include "app/cli/commands.h"
#include "core/check/verdict.h"
#include "core/io/model_file.h"
#include "core/session/command.h"
#include "core/session/fields.h"
#include "core/session/session.h"
#include <fmt/core.h>

/// What the commands share: reading their arguments, and writing reports.
namespace graft::cli {

/// The model, cut to the `--inputs` and `--outputs` if there are any.
Session chosenSession(const Arguments& arguments);
/// A warning for each flag about the format of samples that has no effect. The data may be for either model.
Diagnostics unusedDataFlags(const DataChoice& choice, const Model& edited, const Model& original);

/// "ADD 'sum' in subgraph 2".
std::string opText(const Model& model, std::size_t index, NodeId id);
/// Describes the ops of one model.
class OpsInJson {
public:
    explicit OpsInJson(const Model& model);

    QJsonObject operator()(std::size_t index, NodeId id) const;

private:
    const Model& m_model;
    std::vector<std::vector<std::size_t>> m_positions;
};

/// Null if the model has no builtin op of TFLite.
QJsonValue jsonOldestRuntime(const Model& model);
QJsonObject jsonVerdict(const Verdict& verdict);
QJsonObject jsonSize(const ModelSize& size);
void printJson(const QJsonObject& report);
/// Does nothing after a report, since a reader expects one object.
void printErrorAsJson(std::string_view message, Status status, bool isWanted);

/// Names from a model cannot send control sequences to the terminal.
void printLine(std::FILE* stream, std::string_view line);
void printWarnings(const Diagnostics& warnings);
/// As sentences in `warnings`, and with their codes in `diagnostics`.
void addWarnings(QJsonObject& report, const Diagnostics& warnings);
Status refuseToWrite(const Arguments& arguments, QJsonObject report, const std::string& failure,
                     Status status = Status::Negative);

/// Throws `Error` unless all that was printed has gone out.
void flushReport();
/// Ends the report of a command that writes files, and only then puts them in place, so that a failure leaves
/// none.
void reportAndCommit(const Arguments& arguments, QJsonObject report, const SavedModel& saved,
                     std::vector<PendingFile> files);

template <typename... Values>
void say(fmt::format_string<Values...> format, Values&&... values)
{
    printLine(stdout, fmt::format(format, std::forward<Values>(values)...));
}

/// JSON has no infinity, so a result without error gets a number that no real one reaches.
QJsonValue jsonDecibels(const std::optional<double>& decibels);

} // namespace graft::cli
