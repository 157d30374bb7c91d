#pragma once

#include "core/graph/dialect.h"
#include "core/graph/parts.h"
#include "core/graph/shared_table.h"
#include "core/graph/value.h"

namespace graft {

/// An immutable snapshot of one subgraph. Copies are cheap, and `Edit` makes the next one.
class Graph {
public:
    explicit Graph(const Dialect& dialect, std::string name = {}, std::shared_ptr<const Native> native = {});

    const Dialect& dialect() const { return *m_dialect; }
    const std::string& name() const { return rest().m_name; }
    const Native* native() const { return rest().m_native.get(); }
    /// Whether an edit has changed the graph since it was read.
    bool isEdited() const { return rest().m_edited; }

    /// Every node, in the order of execution. During an edit it is that of the last snapshot.
    const std::vector<NodeId>& order() const { return rest().m_order; }
    const std::vector<ValueId>& inputs() const { return rest().m_inputs; }
    const std::vector<ValueId>& outputs() const { return rest().m_outputs; }
    std::vector<ValueId> values() const;

    /// One more than the largest id that was ever used.
    std::size_t nodeLimit() const { return rest().m_nodes.size(); }
    std::size_t valueLimit() const { return rest().m_values.size(); }

    bool has(NodeId id) const { return sharedNode(id) != nullptr; }
    bool has(ValueId id) const { return sharedValue(id) != nullptr; }
    const Node& node(NodeId id) const { return *sharedNode(id); }
    const Value& value(ValueId id) const { return *sharedValue(id); }
    /// Equal pointers in two snapshots mean that nothing changed.
    const std::shared_ptr<const Node>& sharedNode(NodeId id) const { return m_nodes[m_log.note(id)]; }
    const std::shared_ptr<const Value>& sharedValue(ValueId id) const { return m_values[m_log.note(id)].value; }

    const TensorType& type(ValueId id) const { return value(id).type; }
    const Shape& shape(ValueId id) const { return type(id).shape; }
    ValueId output(NodeId id) const { return node(id).outputs.front(); }

    NodeId producer(ValueId id) const { return m_values[m_log.note(id)].producer; }
    /// One entry for each input slot or control edge that holds the value.
    const std::vector<NodeId>& readers(ValueId id) const { return m_values[m_log.note(id)].readers; }
    /// Whether something other than an op's input holds the value: the graph's interface, a signature, a companion.
    bool isPinned(ValueId id) const { return m_values[m_log.note(id)].pins > 0; }
    bool isUsed(ValueId id) const { return isPinned(id) || !readers(id).empty(); }
    /// The node that holds every use of the value, or `noNode`.
    NodeId soleReader(ValueId id) const;

    /// Whether a control edge holds back the node, or a constant that it reads.
    bool isGuarded(NodeId id) const;
    /// The node as an op, unless it has a fused activation or is guarded.
    std::optional<Op> op(NodeId id) const;
    /// The node as an op, for rules that mind its fused activation.
    std::optional<Op> fusedOp(NodeId id) const;
    /// The node as an op, for rules that only ever `modify` it, which keeps its control edges.
    std::optional<Op> guardedOp(NodeId id) const;
    /// The op that makes a value, if it is of this kind and has no fused activation.
    std::optional<Op> producerOp(ValueId id, Kind kind) const;
    bool isProducedBy(ValueId id, Kind kind) const;

    /// The nodes and values that differ from an earlier snapshot, or whose users do.
    Parts changesSince(const Graph& earlier) const;
    /// From now on, all that is read of this object is added to `parts`. It is for a copy that one thread owns.
    void noteReadsIn(Parts* parts) { m_log.writeTo(parts); }

private:
    friend class Edit;

    struct ValueSlot {
        std::shared_ptr<const Value> value;
        NodeId producer = noNode;
        int pins = 0;
        std::vector<NodeId> readers;
    };

    const Graph& rest() const
    {
        m_log.noteRest();
        return *this;
    }

    ReadLog m_log;
    const Dialect* m_dialect;
    std::string m_name;
    std::shared_ptr<const Native> m_native;
    SharedTable<std::shared_ptr<const Node>> m_nodes;
    SharedTable<ValueSlot> m_values;
    std::vector<NodeId> m_order;
    std::vector<ValueId> m_inputs;
    std::vector<ValueId> m_outputs;
    bool m_edited = false;
};

/// The value's name, or its id if it has none.
std::string labelOf(const Graph& graph, ValueId id);
/// Nodes have no names of their own, so people know them by their first result.
std::string labelOf(const Graph& graph, NodeId id);

} // namespace graft
