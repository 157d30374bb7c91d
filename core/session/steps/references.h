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

/// Some ops of one graph, each by the name of its result, or by its number where that is shared or missing.
QJsonArray jsonNodes(const Graph& graph, const std::vector<NodeId>& ops);
/// The graph, and those of the ops in `within` that it still has. Throws `Error` if there are none.
std::pair<std::size_t, std::vector<NodeId>> nodesWithin(const Model& model, const Fields& fields);

/// "the RELU at 'x'", or the like, for something that the command picks in this model by a number. Empty if names do.
std::string foundByPosition(const Command& command, const Model& model);

} // namespace graft
