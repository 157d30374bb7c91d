#pragma once

#include "core/outline/structure.h"

#include <map>
#include <set>

namespace graft {

/// Which groups and bodies are open.
struct Folding {
    /// Otherwise every op has its box, and there are no groups.
    bool isFolded = false;
    std::set<GroupId> open;
    /// By subgraph, the op in which it is open. One that several ops run is open in only one.
    std::map<std::size_t, Caller> bodies;

    /// Small bodies in which the user has made a group.
    std::set<std::size_t> alsoFolded;

    bool operator==(const Folding&) const = default;

    /// A small body is drawn with no groups.
    bool foldsGraph(const Structure& structure, std::size_t graph) const;
    bool isOpen(const Caller& caller) const;

    void toggle(GroupId group);
    void toggle(const Model& model, const Caller& caller);
    /// Opens the largest groups of the root while all still fits on a screen, unless that was done before.
    void openAtFirst(const Structure& structure);
    /// Opens so many levels of the root, counting the top.
    void openLevels(const Structure& structure, int levels);
    /// Opens the callers that a graph is in, and the groups around those.
    void openWayTo(const Structure& structure, std::size_t graph);
    void openWayTo(const Structure& structure, std::size_t graph, NodeId node);
    void openWayTo(const Structure& structure, std::size_t graph, const Group& group);
};

/// Whether a graph is better seen folded at first.
bool isLarge(const Graph& graph);

} // namespace graft
