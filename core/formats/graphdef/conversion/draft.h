#pragma once

#include "core/formats/graphdef/conversion/conversion.h"
#include "core/formats/tflite/ops/inference/inference.h"
#include "core/graph/constant.h"
#include "core/graph/error.h"

#include <deque>
#include <functional>
#include <unordered_map>

namespace graft::graphdef {

/// The TFLite ops for the nodes of a GraphDef, in order, with the types of their results. Its tensors have ids of
/// their own.
class Draft {
public:
    struct Step {
        Node node;
        NodeId source = noNode;
    };

    using Lookup = std::function<const Value&(ValueId)>;

    explicit Draft(Purpose purpose) : m_purpose(purpose) {}

    /// Throws `Error` with the reason if the node has no TFLite form.
    void translate(NodeId id, const Node& node, const Lookup& lookup);
    /// The tensor for a value of the GraphDef that has been translated or read; or `noValue`.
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
    /// Its results are float32.
    std::vector<ValueId> customOp(const std::string& name, std::vector<ValueId> inputs, Buffer options,
                                  const std::vector<Shape>& shapes);
    ValueId transposed(ValueId id, const Ints& permutation);
    /// Per-channel scales must be along the last axis, and repeat if that grows.
    ValueId reshaped(ValueId id, const Shape& shape);
    ValueId cast(ValueId id, DType dtype);
    /// Float weights that are stored as integers.
    ValueId dequantized(Value stored);
    /// Records the range that a tensor is known to have, for the quantizer.
    void setRange(ValueId id, float min, float max);

private:
    struct Entry {
        std::shared_ptr<const Value> value;
        tflite::Inferred inferred;
        /// The integers that it is dequantized from.
        ValueId stored = noValue;
    };

    /// The same weights with other contents, behind a DEQUANTIZE if the old ones are. Empty if it is computed.
    std::optional<ValueId> refolded(ValueId id, const std::function<void(Value&)>& change);

    Purpose m_purpose;
    std::deque<Entry> m_tensors;
    std::vector<Step> m_steps;
    std::unordered_map<ValueId, ValueId> m_bySource;
    NodeId m_source = noNode;
};

/// One node on its way into the draft.
struct Source {
    Draft& draft;
    const Node& node;
    std::vector<ValueId> inputs;
    /// The name of its TFLite op, where the translation serves several.
    std::string_view target;

    ValueId input(std::size_t slot) const;
    /// An input as int32, which is all that most kernels take for sizes and axes.
    ValueId indices(std::size_t slot) const { return draft.cast(input(slot), DType::Int32); }
    /// An input that holds one known integer.
    std::int64_t axis(std::size_t slot) const;
    /// Those of its attributes that TFLite has under the same names.
    Attributes copied(std::string_view names) const;
    DType dtype(std::string_view attribute, DType fallback) const;
};

using Tensors = std::vector<ValueId>;

/// The types of a node's first data input for which TFLite has its kernels.
enum class Takes : std::uint8_t { Floats, Numbers, Anything };

struct Translation {
    /// TensorFlow's names, each followed by "=" and TFLite's where the function needs that.
    std::string_view names;
    Tensors (*translate)(const Source&);
    Takes takes = Takes::Floats;
};

/// Null if there is none.
const Translation* translationOf(std::string_view op);

std::vector<Translation> arithmeticTranslations();
std::vector<Translation> layerTranslations();
std::vector<Translation> movementTranslations();
Tensors translateFakeQuant(const Source& source);
Tensors translateDetection(const Source& source);

/// Runs something that needs the channels last, between transposes if the node has them first.
ValueId inChannelsLast(const Source& source, ValueId image, const std::function<ValueId(ValueId)>& run);

} // namespace graft::graphdef
