#pragma once

#include "core/inspect/costs.h"
#include "core/outline/outline.h"

#include <list>
#include <map>
#include <mutex>
#include <stop_token>

namespace graft {

/// An op that runs a subgraph.
struct Caller {
    std::size_t graph = 0;
    NodeId node = noNode;

    bool operator==(const Caller&) const = default;
};

/// What one graph of a snapshot is made of, with the subgraphs that it runs.
struct Structure {
    struct Part {
        std::shared_ptr<const Outline> outline;
        /// By place, the multiply-adds before it, with those of bodies, over all runs of the graph.
        std::vector<double> workBefore;
    };

    Model model;
    std::size_t root = 0;
    ModelCosts costs;
    /// By the index of their graph.
    std::map<std::size_t, Part> parts;
    /// By the index of the graph that they run, from anywhere in the model.
    std::map<std::size_t, std::vector<Caller>> callers;

    const Outline& outline(std::size_t graph) const { return *parts.at(graph).outline; }
    /// Of all multiply-adds; empty if there are none.
    std::optional<double> shareOf(std::size_t graph, const Group& group) const;
    /// The calls that lead from the root to a graph, from the outside in. Empty for the root, and for a graph that it
    /// does not run.
    std::vector<Caller> wayTo(std::size_t graph) const;
};

/// That of another snapshot, or of a file that is aligned with this one. The root has the same groups.
Structure carriedOver(const Structure& structure, const Model& model);

/// Makes structures, and keeps the groups the same along a history. Any thread may call it, and it blocks.
class Outliner {
public:
    std::shared_ptr<const Structure> structureOf(const Model& model, std::size_t root,
                                                 const std::stop_token& stop = {});
    /// With no groups and no costs, which is all that an unfolded model of one graph needs. It takes no time.
    std::shared_ptr<const Structure> bareStructureOf(const Model& model);
    /// From now on, the snapshots of that graph have these groups.
    std::shared_ptr<const Outline> adopt(Outline outline);

private:
    std::shared_ptr<const Outline> outlineFor(const std::shared_ptr<const Graph>& graph);

    std::mutex m_mutex;
    /// The outlines from which those of other snapshots are carried over, by what their graphs were read from.
    std::map<const Native*, std::vector<std::shared_ptr<const Outline>>> m_originals;
    std::list<std::shared_ptr<const Structure>> m_recent;
    std::list<std::shared_ptr<const Structure>> m_recentBare;
};

} // namespace graft
