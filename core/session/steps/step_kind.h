#pragma once

#include "core/session/command.h"
#include "core/session/fields.h"

namespace graft {

/// All that Graft knows of one kind of step.
struct StepKind {
    std::string_view name;
    /// The fields that it may have, separated by spaces. Empty if none is optional, so that a misspelt one is missed.
    std::string_view fields;
    /// For the history. A function where it depends on the arguments.
    std::variant<std::string_view, std::string (*)(const Fields&)> title;
    Applied (*run)(const Fields&, const Model&, const StepContext&);
    /// Changing inputs or outputs is what it is for. Any other step that does so gets a warning.
    bool isAboutInterface = false;
};

/// Throws `Error` for a kind that there is not.
const StepKind& kindOf(const Command& command);

/// What only the kernels know to be invalid shows when the result is run. Throws `Error` with the reason if that fails.
Applied unlessItFails(Rewrite rewrite, const StepContext& context);

} // namespace graft
