#pragma once

#include "core/session/command.h"
#include "core/session/fields.h"

/// How a command names an op, so that it also fits a retrained model.
namespace graft {

/// An op goes by its type and the name of its result, and by its number where names repeat or are missing.
QJsonObject jsonNode(const Model& model, const edits::NodeRef& op);

/// Whether the number may stand in for a name that no op has. Only a step that keeps the model's meaning wherever it
/// is applied can afford that.
enum class Renamed : std::uint8_t { IsRefused, IsFound };

edits::NodeRef nodeIn(const Model& model, const Fields& fields, Renamed renamed = Renamed::IsRefused);

/// "the RELU at 'x'", or the like, for something that the command picks in this model by a number. Empty if names do.
std::string foundByPosition(const Command& command, const Model& model);

} // namespace graft
