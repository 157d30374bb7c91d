#pragma once

#include "core/graph/graph.h"

#include <span>

namespace graft {

/// What an outline needs of a graph, in flat arrays. It goes over the ops many times, and a large graph's own nodes are
/// scattered over far more memory than a cache holds.
class Wiring {
public:
    /// An activation that an op reads or waits for.
    struct Read {
        ValueId value;
        /// `noNode` for an input of the graph.
        NodeId source;
    };

    struct Op {
        /// An index into `types`.
        std::uint32_t type = 0;
        std::uint32_t firstRead = 0;
        std::uint32_t readCount = 0;
        /// It depends on the graph's inputs.
        bool isLive = false;
        /// It changes the size of a picture, where people see one stage end and another begin.
        bool startsStage = false;
    };

    struct Type {
        std::string_view name;
        Family family;
        Kind kind;
    };

    explicit Wiring(const Graph& graph);

    const Graph& graph() const { return m_graph; }
    /// In the order of execution, without the ops that only unpack weights.
    const std::vector<NodeId>& order() const { return m_order; }
    const std::vector<Type>& types() const { return m_types; }
    const Op& op(NodeId id) const { return m_ops[indexOf(id)]; }
    const Type& typeOf(NodeId id) const { return m_types[op(id).type]; }
    std::span<const Read> readsOf(NodeId id) const { return {m_reads.data() + op(id).firstRead, op(id).readCount}; }

private:
    const Graph& m_graph;
    std::vector<NodeId> m_order;
    std::vector<Type> m_types;
    /// By node id.
    std::vector<Op> m_ops;
    std::vector<Read> m_reads;
};

} // namespace graft
