#pragma once

#include "core/recipe/command.h"
#include "core/recipe/fields.h"

namespace graft {

struct CommandKind {
    std::string_view names;
    std::string (*title)(const Fields&);
    Applied (*run)(const Fields&, const Model&, const Workbench&);
};

std::vector<CommandKind> ruleCommands();
CommandKind quantizeCommand();

std::vector<CommandKind> editCommands();

/// An op goes by its type and the name of its result, and by its number where names repeat or have changed.
QJsonObject jsonNode(const Model& model, const edits::NodeRef& op);
edits::NodeRef nodeIn(const Model& model, const Fields& fields);
edits::TensorRef tensorIn(const Model& model, const Fields& fields);

} // namespace graft
