#pragma once

#include "core/graph/lists.h"
#include "core/rewrite/patterns.h"
#include <unordered_map>

/// What the rules that write native TFLite ops share.
namespace graft::rules {

/// Writes new ops in the place of a node. Shapes are inferred, and a result is stored like the op's first input.
class Speller {
public:
    /// Removes the node. Its results must then be defined with `finish`.
    Speller(Rewriter& edit, NodeId id);

    Rewriter& edit() const { return m_edit; }
    const Graph& graph() const { return m_edit.graph(); }
    /// The node that is being replaced.
    const Node& old() const { return m_old; }
    ValueId input(std::size_t slot = 0) const { return slot < m_old.inputs.size() ? m_old.inputs[slot] : noValue; }
    Shape shape(ValueId id) const { return graph().shape(id); }
    Shape resultShape(std::size_t slot = 0) const { return shape(m_old.outputs.at(slot)); }

    ValueId constant(Value value);
    ValueId floats(Shape shape, std::vector<float> numbers);
    ValueId scalar(double number) { return floats({}, {static_cast<float>(number)}); }
    ValueId ints(const Ints& numbers) { return constant(int32Constant("sizes", {std::ssize(numbers)}, numbers)); }

    ValueId op(std::string_view name, std::vector<ValueId> inputs, const Attributes& options = {},
               std::optional<DType> dtype = {});
    /// An op whose result is stored as that of the old node.
    ValueId last(std::string_view name, std::vector<ValueId> inputs, const Attributes& options = {});
    /// The old op with other inputs and options.
    ValueId again(std::vector<ValueId> inputs, const Attributes& options = {}, std::optional<DType> dtype = {});
    /// Copies the ops of another graph, and returns the tensors that stand for its outputs.
    std::vector<ValueId> call(const Graph& callee, const std::vector<ValueId>& inputs);

    // These add nothing where they would change nothing, and rearrange a constant in place.
    ValueId reshape(ValueId id, const Shape& target);
    ValueId transpose(ValueId id, const Ints& permutation);
    ValueId slice(ValueId id, std::size_t axis, std::int64_t begin, std::int64_t count, std::int64_t step = 1);
    ValueId pad(ValueId id, std::size_t axis, std::int64_t before, std::int64_t after);
    /// In rounds of at most `mostJoined`.
    ValueId concat(std::vector<ValueId> parts, std::size_t axis);
    ValueId repeat(ValueId id, std::size_t axis, std::int64_t copies);
    ValueId cast(ValueId id, DType dtype);

    /// Makes a result of the old node hold this tensor, reshaped to fit.
    void finish(ValueId id, std::size_t slot = 0);

    /// Micro takes no more inputs to a concatenation.
    static constexpr std::size_t mostJoined = 10;

private:
    /// `likes` give the type and the scale of each result.
    std::vector<ValueId> add(Node node, std::vector<Value> likes);
    ValueId addOne(Node node, std::vector<ValueId> inputs, const Attributes& options, const Value& like);

    Rewriter& m_edit;
    Node m_old;
    std::string m_name;
    std::size_t m_firstNew;
    /// The short lists of integers that the new ops are sure to compute.
    std::unordered_map<ValueId, Ints> m_numbers;
};

/// A match whose last node gives way to what `spell` writes.
Match spelled(std::vector<NodeId> nodes, std::string summary, std::function<ValueId(Speller&)> spell);

using Matcher = Outcome (*)(const Graph&, NodeId);
/// A rule for ops that the target refuses. `ops` are the names that it looks at, or empty for all.
Rule lowering(std::string_view name, std::string_view title, std::string_view description, Fidelity fidelity,
              std::string_view ops, Matcher match);
/// A lowering that looks at a whole graph, whatever the target.
Rule lowering(std::string_view name, std::string_view title, std::string_view description,
              decltype(Rule::matchAll) match);
/// Why the target refuses the node. With none, a rule that was asked for by name hears why any target does. Empty too
/// if the shapes that the file gives it contradict each other, since no lowering could rely on them.
std::optional<Diagnostic> refusalFor(const RuleSettings& settings, const Graph& graph, NodeId id);

/// Why the target, if there is one, lacks an op that a rule would add.
std::string whyRefusedIfNew(const RuleSettings& settings, std::string_view op, DType dtype);

bool isTflite(const Graph& graph);
/// Whether every input and result has a known number of elements, and at least one.
bool hasStaticShapes(const Graph& graph, NodeId id);
/// Whether it has so many inputs and one result, and the first input is float32.
bool isFloatOp(const Graph& graph, NodeId id, std::size_t inputCount);
/// Whether its first input and all its results store numbers in the same way, with one scale at most.
bool keepsEncoding(const Graph& graph, NodeId id, std::size_t slot = 0);
/// The node that makes a value, if it is this op, with so many inputs and no fused activation.
const Node* producerNamed(const Graph& graph, ValueId id, std::string_view op, std::size_t inputCount);
/// The tensor before any reshapes that lead to this one.
ValueId beforeReshapes(const Graph& graph, ValueId id, std::vector<NodeId>& passed);
/// An axis that may count from the end; empty if there is no such axis.
std::optional<std::size_t> axisOf(std::int64_t axis, std::size_t rank);
/// The same, from a constant that holds one.
std::optional<std::size_t> axisIn(const Graph& graph, ValueId constant, std::size_t rank);
/// The shape as three sizes: all before an axis, the axis, and all after it.
Shape aroundAxis(const Shape& shape, std::size_t axis);

inline const std::string needsStaticShapes = "its shapes are dynamic. Pin the sizes of the inputs first";

} // namespace graft::rules
