#pragma once

#include "app/cli/commands.h"

#include <CLI/CLI.hpp>

#include <map>
#include <ranges>

namespace graft::cli {

/// For what people type around commas.
extern const CLI::Validator withoutSpaces;

CLI::Option* oneOf(CLI::Option* option, const std::vector<std::string>& names);

template <typename List>
CLI::Option* addList(CLI::App* command, const char* name, List& into, const char* description)
{
    return command->add_option(name, into, description)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
}

template <typename Choice>
void addChoice(CLI::App* command, const char* name, Choice& into, const char* description,
               const std::map<std::string, Choice>& choices)
{
    const auto names = choices | std::views::keys;
    const auto choose = [&into, choices](const std::string& typed) { into = choices.at(typed); };
    oneOf(command->add_option_function<std::string>(name, choose, description), {names.begin(), names.end()});
}

/// Gives a command the options that several have, so that each means the same in all.
class SharedOptions {
public:
    explicit SharedOptions(Arguments& arguments) : m_arguments(arguments) {}

    CLI::App* withModel(CLI::App* command);
    CLI::App* withOutput(CLI::App* command, const char* description);
    CLI::App* withCut(CLI::App* command);
    void withData(CLI::App* command);
    void withRules(CLI::App* command, const char* description);
    void withRuleFiles(CLI::App* command);
    void withLimits(CLI::App* command);
    CLI::Option* withTarget(CLI::App* command, const char* description);
    void withNoVerify(CLI::App* command);
    void withReport(CLI::App* command);
    void withRecords(CLI::App* command);
    void withInterfaceTypes(CLI::App* command);
    void withDepth(CLI::App* command, const char* description);
    void withSums(CLI::App* command);

private:
    Arguments& m_arguments;
};

} // namespace graft::cli
