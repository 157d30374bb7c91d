#pragma once

#include "core/graph/graph.h"

#include <array>
#include <optional>

namespace graft {

class Wiring;

/// A position in an outline's order.
using Place = std::uint32_t;
inline constexpr Place noPlace = UINT32_MAX;

struct PlaceRange {
    Place begin = 0;
    Place end = 0;

    Place size() const { return end - begin; }
    bool holds(Place place) const { return begin <= place && place < end; }
    bool operator==(const PlaceRange&) const = default;
};

/// It stays the same along a history.
enum class GroupId : std::uint64_t {};
inline constexpr GroupId noGroup{};

inline constexpr std::size_t mostBoxesInLevel = 50;
/// The whole graph counts as one.
inline constexpr int mostLevels = 7;

struct Group {
    enum class Origin : std::uint8_t { Found, Stack, User };

    GroupId id = noGroup;
    PlaceRange range;
    /// Indices of groups. The whole graph is its own parent.
    std::uint32_t parent = 0;
    Origin origin = Origin::Found;
    /// It is one of the copies in a stack.
    bool isCopy = false;
    /// Groups with the same op types in the same order share a number.
    std::optional<std::uint32_t> block;
    /// From the scopes of its tensors, or from the user. It may be empty.
    std::string name;

    // These follow from the above and the graph.
    std::vector<std::uint32_t> children;
    /// Of a stack.
    std::uint32_t copies = 0;
    /// "conv, depthwise, conv, add". Of a stack, what is in one copy.
    std::string contents;
    /// With the ops that unpack weights.
    std::int64_t ops = 0;
    /// The activations that come from outside.
    std::vector<ValueId> inputs;
    /// How many of its ops are of each `Family`.
    std::array<std::uint32_t, familyCount> families{};

    const std::string& label() const { return name.empty() ? contents : name; }
    /// With the copies of a stack: "block × 12".
    std::string title() const;
    /// Steps may have left it one op or none. It then only keeps its index.
    bool exists() const { return range.size() > 1; }
};

/// Of one group, or of the copies of a block.
std::string titleOf(const std::vector<const Group*>& groups);

/// The ops of a graph in nested groups. Each group is a range of one topological order, so folding makes no cycle.
struct Outline {
    /// What is directly in a group: an op, or another group.
    struct Member {
        NodeId node = noNode;
        const Group* group = nullptr;
        PlaceRange range;
    };

    std::shared_ptr<const Graph> graph;
    /// Without the ops that only unpack weights.
    std::vector<NodeId> order;
    /// By node id. An op that only unpacks weights has the place of its first reader.
    std::vector<Place> places;
    /// The first is the whole graph.
    std::vector<Group> groups;

    const Group& whole() const { return groups.front(); }
    std::uint32_t indexOf(const Group& group) const { return static_cast<std::uint32_t>(&group - groups.data()); }
    /// Null for a group of another outline, or one that is gone.
    const Group* find(GroupId id) const;
    Place placeOf(NodeId node) const;
    std::vector<Member> membersOf(const Group& group) const;
    /// The groups that hold a place, from the outside in, without the whole graph.
    std::vector<const Group*> groupsAround(Place place) const;
    /// The same for the groups that hold a group.
    std::vector<const Group*> groupsAround(const Group& group) const;
    /// For each group, the ops directly in it, with those that unpack weights, in the order of execution.
    std::vector<std::vector<NodeId>> opsByGroup() const;
    /// All the ops in some groups.
    std::vector<NodeId> opsIn(const std::vector<const Group*>& chosen) const;
    /// The group and the other copies of its block.
    std::vector<const Group*> copiesOf(const Group& group) const;

    /// Fills in `places` from `order`.
    void indexPlaces();
    /// Fills in what follows from the ranges of the groups.
    void describeGroups(const Wiring& wiring);
    /// Gives it an id, and returns its index.
    std::uint32_t add(Group group);
};

/// Finds groups by scopes, by repeats, and by where few tensors cross. It takes time in proportion to the ops.
Outline outlineOf(std::shared_ptr<const Graph> graph);

} // namespace graft
