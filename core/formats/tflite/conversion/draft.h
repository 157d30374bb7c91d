#pragma once

#include "core/formats/tflite/ops/inference/inference.h"
#include "core/graph/constant.h"
#include "core/io/format.h"

#include <deque>
#include <functional>
#include <unordered_map>

namespace graft::tflite {

using Purpose = Conversion::Purpose;
using Tensors = std::vector<ValueId>;

/// The types of a node's first data input for which TFLite has its kernels.
enum class Takes : std::uint8_t { Floats, Numbers, Anything };

/// The TFLite ops for the nodes of another format, in order, with the types of their results. Its tensors have ids of
/// their own.
class Draft {
public:
    struct Step {
        Node node;
        NodeId source = noNode;
    };

    using Lookup = std::function<const Value&(ValueId)>;

    explicit Draft(Purpose purpose) : m_purpose(purpose) {}

    /// The ops that follow stand for this node.
    void begin(NodeId source) { m_source = source; }
    void define(ValueId source, ValueId tensor) { m_bySource[source] = tensor; }
    /// The tensor for a value of the source that has been translated or read; or `noValue`.
    ValueId tensorOf(ValueId source) const;
    ValueId tensorOf(ValueId source, const Lookup& lookup);

    const std::vector<Step>& steps() const { return m_steps; }
    std::size_t tensorCount() const { return m_tensors.size(); }
    const Value& value(ValueId id) const { return *m_tensors[indexOf(id)].value; }
    const TensorType& type(ValueId id) const { return value(id).type; }
    /// Empty unless it is a constant and constants are to be folded.
    std::optional<Constant> foldable(ValueId id) const;
    std::optional<Constant> constant(ValueId id) const { return Constant::of(m_tensors[indexOf(id)].value); }
    /// The integers of a tensor, if they are all known.
    std::optional<Ints> knownInts(ValueId id) const;

    ValueId add(Value value);
    ValueId scalar(float number) { return add(floatConstant("", {}, {number})); }
    ValueId ints(const Ints& numbers) { return add(int32Constant("", {std::ssize(numbers)}, numbers)); }
    /// Results have the type of the first input unless `dtypes` gives theirs.
    std::vector<ValueId> ops(std::string_view name, std::vector<ValueId> inputs, const Attributes& options,
                             const std::vector<DType>& dtypes);
    ValueId op(std::string_view name, std::vector<ValueId> inputs, const Attributes& options = {},
               std::optional<DType> dtype = {});
    /// An op whose shapes Graft cannot infer.
    Tensors typedOp(Node node, const std::vector<TensorType>& results);
    /// Its results are float32.
    std::vector<ValueId> customOp(const std::string& name, std::vector<ValueId> inputs, Buffer options,
                                  const std::vector<Shape>& shapes);
    ValueId transposed(ValueId id, const Ints& permutation);
    /// Per-channel scales along the last axis repeat if that grows.
    ValueId reshaped(ValueId id, const Shape& shape);
    ValueId cast(ValueId id, DType dtype);
    /// Whether it is int64, and sure to lose nothing as int32.
    bool isNarrow(ValueId id) const;
    /// Float weights that are stored as integers.
    ValueId dequantized(Value stored);
    /// Records the range that a tensor is known to have, for the quantizer.
    void setRange(ValueId id, float min, float max);
    void setQuantization(ValueId id, Quantization quantization);
    /// Fills in sizes that the source knows better. Throws `Error` if the two disagree.
    void refine(ValueId id, const TensorType& known);

    /// Returns its index in the model.
    std::int64_t addSubgraph(Graph graph);
    const std::vector<std::shared_ptr<const Graph>>& subgraphs() const { return m_subgraphs; }

private:
    struct Entry {
        std::shared_ptr<const Value> value;
        Inferred inferred;
        /// The integers that it is dequantized from.
        ValueId stored = noValue;
        /// The int32 tensor that it is cast from.
        ValueId narrow = noValue;
    };

    /// The same weights with other contents, behind a DEQUANTIZE if the old ones are. Empty if it is computed.
    std::optional<ValueId> refolded(ValueId id, const std::function<void(Value&)>& change);

    Purpose m_purpose;
    std::deque<Entry> m_tensors;
    std::vector<Step> m_steps;
    std::unordered_map<ValueId, ValueId> m_bySource;
    std::vector<std::shared_ptr<const Graph>> m_subgraphs;
    NodeId m_source = noNode;
};

} // namespace graft::tflite
