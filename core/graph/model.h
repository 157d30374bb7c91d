#pragma once

#include "core/graph/diagnostic.h"
#include "core/graph/graph.h"

namespace graft {

/// A named entry point: a subgraph, with keys for its inputs and outputs.
struct Signature {
    struct Port {
        std::string key;
        ValueId value = noValue;
    };

    std::string key;
    std::size_t graph = 0;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::shared_ptr<const Native> native;
};

/// An immutable snapshot of a whole file. Snapshots share their graphs, nodes, values and weights.
struct Model {
    /// Never empty. The first is the main graph.
    std::vector<std::shared_ptr<const Graph>> graphs;
    std::vector<Signature> signatures;
    /// Flaws of the file that do not make it unreadable.
    Diagnostics warnings;
    std::shared_ptr<const Native> native;
    /// The file that its weights point into, if they do.
    Buffer source;

    static Model of(Graph graph);

    const Graph& graph(std::size_t index) const { return *graphs.at(index); }
    Model withGraph(std::size_t index, Graph graph) const;
};

/// Without those of subgraphs that the model lacks.
std::vector<Call> callsOf(const Model& model, const Node& node);

/// The same graph if it runs no other.
std::shared_ptr<const Graph> withCallsRenumbered(const std::shared_ptr<const Graph>& graph,
                                                 const Renumbering& renumber);

/// Whether an op runs this subgraph.
bool isCalled(const Model& model, std::size_t index);

struct ModelSize {
    std::int64_t ops = 0;
    /// The bytes of all constants, counting shared ones once.
    std::int64_t weightBytes = 0;

    bool operator==(const ModelSize&) const = default;
};

ModelSize sizeOf(const Model& model);

/// How often each op occurs over all subgraphs, most frequent first.
std::vector<std::pair<std::string, std::int64_t>> opCounts(const Model& model);

} // namespace graft
