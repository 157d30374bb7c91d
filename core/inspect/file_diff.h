#pragma once

#include "core/graph/diff.h"

namespace graft {

/// What differs outside the ops: inputs and outputs, signatures, metadata and packed files.
std::vector<FieldChange> surroundingChanges(const Model& before, const Model& after);

struct FileDiff {
    /// The second file, under the ids of the first.
    Model aligned;
    std::vector<FieldChange> surroundings;
    std::vector<NodeChange> changes;

    bool empty() const { return surroundings.empty() && changes.empty(); }
};

/// Inner tensors may have other names, and ops another order, without that being a difference.
FileDiff diffFiles(const Model& first, const Model& second);

} // namespace graft
