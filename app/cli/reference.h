#pragma once

#include <string>

namespace CLI {
class App;
}

/// What is generated from the definitions of the command line and from the catalogue of rules.
namespace graft::cli {

/// For bash, zsh or fish.
std::string completionScript(const CLI::App& program, std::string_view shell);
std::string manualPage(const CLI::App& program);
/// In Markdown: that of the "commands", the "flags" or the "rules".
std::string referenceTable(const CLI::App& program, std::string_view topic);

} // namespace graft::cli
