#pragma once

#include "core/graph/graph.h"

#include <unordered_set>
#include <utility>

namespace graft {

/// The only way to change a graph. It works on a copy, so dropping it changes nothing.
class Edit {
public:
    explicit Edit(Graph base);

    /// The graph as it stands. References into it do not outlive the next change.
    const Graph& graph() const { return m_graph; }

    // Assembling a graph from its parts, in order.
    ValueId addValue(Value value);
    NodeId addNode(Node node);
    /// Adds a part of another snapshot under the id that it has there.
    void adopt(ValueId id, std::shared_ptr<const Value> value);
    void adopt(NodeId id, std::shared_ptr<const Node> node);
    /// New ids follow those of another snapshot, so that the two can be compared.
    void continueIds(const Graph& other);
    void pin(ValueId id);
    void unpin(ValueId id);
    void setInterface(std::vector<ValueId> inputs, std::vector<ValueId> outputs);
    /// The graph exactly as it was put together, unchecked.
    Graph assembled() &&;

    // Rewriting.
    /// A tensor with the element type and quantization of `model`, named after it.
    ValueId addLike(ValueId model, Shape shape, std::string_view suffix);
    ValueId addLike(ValueId model, std::string_view suffix) { return addLike(model, m_graph.shape(model), suffix); }
    /// A value under a name that no other has.
    ValueId addNamed(Value value);
    /// Adds an op whose result is like its first operand.
    ValueId add(const Op& op, Shape shape, std::string_view suffix);
    /// Gives a value a new producer. It keeps its id, so its name, quantization and users survive.
    NodeId redefine(ValueId id, const Op& op);
    /// Rewrites a node, which keeps its id. It takes over any of the outputs from their producers.
    void modify(NodeId id, const Op& op, const std::vector<ValueId>& outputs);
    void modify(NodeId id, const Op& op);
    /// Puts a native node in the place of another. It takes over any of its outputs from their producers.
    void replace(NodeId id, Node node);
    /// Gives a value another name, type or data.
    void replace(ValueId id, Value value);
    /// Makes every op that reads or awaits one value use another.
    void replaceReads(ValueId from, ValueId to);
    /// Takes a value from its producer, which goes unless it has other results.
    void releaseProducer(ValueId id);
    /// Turns a computed value into a constant of the same type.
    void setConstant(ValueId id, Buffer data);
    /// Whether `merge` is possible: an interface tensor cannot become another one, or a constant.
    static bool canMerge(const Graph& graph, ValueId redundant, ValueId original);
    /// Makes one tensor of two that hold the same. If `redundant` is pinned, it is the one that stays.
    void merge(ValueId redundant, ValueId original);
    /// Removes a node whose results nothing uses.
    void remove(NodeId id);

    /// New nodes run where this one does, as far as their inputs allow. With `noNode`, they run first.
    void placeAt(NodeId anchor);
    /// The nodes run in this order, as far as their inputs allow. It must name them all.
    void setOrder(const std::vector<NodeId>& order);
    /// Removes what the changes so far left unused, and returns the nodes around them.
    std::vector<NodeId> sweep();
    /// The nodes that were removed or rewritten since the last call.
    std::vector<NodeId> takeUnlinked() { return std::exchange(m_unlinked, {}); }
    /// Removes every value and op that nothing uses, whoever left it.
    void sweepAll();
    /// Sweeps, sorts and validates. Throws `Error` if the changes broke the graph.
    Graph commit() &&;

private:
    Graph::ValueSlot& slot(ValueId id) { return m_graph.m_values.write(indexOf(id)); }
    void link(NodeId id, std::shared_ptr<const Node> node);
    void unlink(NodeId id);
    void releaseHeld(const Value& value);
    void sweepValue(ValueId id);

    Graph m_graph;
    /// For each node, where it would like to run.
    std::vector<std::size_t> m_places;
    std::size_t m_nextPlace = 0;
    std::vector<ValueId> m_maybeUnused;
    std::vector<NodeId> m_touched;
    std::vector<NodeId> m_unlinked;
    std::unordered_set<std::string> m_names;
};

/// The graph with copies wherever the runtime would overwrite a tensor that is still needed.
Graph withoutOverwrites(Graph graph);

} // namespace graft
