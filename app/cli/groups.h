#pragma once

#include "app/cli/commands.h"
#include "core/session/command.h"

namespace graft::cli {

/// A command of rules, kept to the `--group`. Throws `Error` unless that names one group.
Command withinChosenGroup(const Command& rules, const Model& model, const Arguments& arguments);

} // namespace graft::cli
