#pragma once

#include "app/cli/commands.h"
#include "core/io/model_file.h"
#include "core/recipe/command.h"
#include "core/recipe/fields.h"
#include "core/runtime/verdict.h"
#include <fmt/core.h>

/// What the commands share: reading their arguments, and writing reports.
namespace graft::cli {

/// The rules that `--rules` names, or else the fallback.
RuleList chosenRules(const Arguments& arguments, const RuleList& fallback);

/// The model, cut to the `--inputs` and `--outputs` if there are any.
Model chosenModel(const Arguments& arguments);
/// For commands that take a step, but need no runtime and make no report of it.
Rewrite afterCommand(const Arguments& arguments, const Model& model, const Command& command);

QJsonObject jsonVerdict(const Verdict& verdict);
QJsonObject jsonSize(const ModelSize& size);
void printJson(const QJsonObject& report);

/// Names from a model cannot send control sequences to the terminal.
void printLine(std::FILE* stream, std::string_view line);
void warn(const std::vector<std::string>& warnings);

/// Ends the report of a command that wrote its output file.
void reportSaved(const Arguments& arguments, QJsonObject report, const SavedModel& saved);

template <typename... Values>
void say(fmt::format_string<Values...> format, Values&&... values)
{
    printLine(stdout, fmt::format(format, std::forward<Values>(values)...));
}

} // namespace graft::cli
