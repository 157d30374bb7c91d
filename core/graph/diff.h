#pragma once

#include "core/graph/model.h"

namespace graft {

enum class ChangeKind : std::uint8_t { Removed, Added, Changed };

struct FieldChange {
    std::string field;
    std::string before;
    std::string after;

    bool operator==(const FieldChange&) const = default;
};

struct NodeChange {
    ChangeKind kind = ChangeKind::Changed;
    std::size_t graph = 0;
    NodeId node = noNode;
    std::vector<FieldChange> fields;
    /// Among weights that kept their shape.
    double largestDifference = 0;
};

enum class Names : std::uint8_t { Matter, Ignored };

std::vector<FieldChange> changedAttributes(const Attributes& before, const Attributes& after);

/// What differs between two snapshots of one history, from the top of each graph down.
std::vector<NodeChange> diff(const Model& before, const Model& after, Names names = Names::Matter);

} // namespace graft
