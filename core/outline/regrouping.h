#pragma once

#include "core/outline/outline.h"

namespace graft {

/// The same groups in another snapshot. A new op goes where its result was made, or else where it is read.
Outline carriedOver(const Outline& outline, std::shared_ptr<const Graph> graph);

/// With one more group, which is the last. It also holds the ops on any path between these, or folding it would make a
/// cycle. Groups that it takes only a part of are dissolved. Throws `Error` if it would have fewer than two ops.
Outline withGroup(Outline outline, const std::vector<NodeId>& ops, std::string name);

/// What was in the group is then in its parent.
Outline withoutGroup(Outline outline, GroupId id);

} // namespace graft
