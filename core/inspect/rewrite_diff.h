#pragma once

#include "core/graph/diff.h"
#include "core/rewrite/driver.h"

#include <span>
#include <string>
#include <vector>

/// The changes between two models as people read them: by rewrite, and in the same words everywhere.
namespace graft {

/// The changes that one match made, with those of the work that opened it up; or a single change that no rule made.
struct ChangeGroup {
    /// Null for a single change.
    const Rule* rule = nullptr;
    /// "MINIMUM, MAXIMUM → RELU6", or "removed ADD".
    std::string summary;
    /// The name of the tensor at which it was made.
    std::string place;
    std::size_t graph = 0;
    /// Indices into the list of changes.
    std::vector<std::size_t> changes;
};

/// In the order of each group's first change. `passes` are those between the two models, if they share a history.
std::vector<ChangeGroup> groupChanges(const Model& before, const Model& after, const std::vector<NodeChange>& changes,
                                      std::span<const Pass> passes);

/// "removed", "added" or "changed".
std::string_view nameOf(ChangeKind kind);
/// The graph that has the changed op: the later one, unless it was removed.
const Graph& graphWith(const NodeChange& change, const Model& before, const Model& after);
/// "1 → 2", "was 1" or "2", with long names shortened.
std::string fieldText(const FieldChange& field);
/// "Ops: 2 removed, 1 added, 0 changed."
std::string totalsText(const std::vector<NodeChange>& changes);

} // namespace graft
