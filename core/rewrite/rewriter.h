#pragma once

#include "core/graph/error.h"
#include "core/graph/scales.h"
#include "core/graph/tensor.h"

#include <functional>
#include <unordered_map>

namespace graft {

/// Computes the outputs of a graph that has no inputs. Throws `Error` if it cannot.
using Evaluator = std::function<Sample(const Graph&, const std::stop_token&)>;

/// The ranges of the float tensors of one graph, on the user's data.
using Ranges = std::unordered_map<ValueId, Range>;

/// A match turned out not to be possible after all. Nothing was changed.
class CannotApply : public Error {
public:
    explicit CannotApply(const std::string& reason, std::string_view kind = "not-applied") : Error(reason), code(kind)
    {
    }

    /// For its `Diagnostic`.
    std::string_view code;
};

/// The code of a match that would apply with an `Evaluator`.
inline constexpr std::string_view needsRuntime = "needs-runtime";

/// The edit that a match is applied to.
class Rewriter : public Edit {
public:
    /// `measure` is called once at most, and throws `Error` if it cannot.
    Rewriter(Graph base, Evaluator evaluator, std::function<Ranges()> measure, std::stop_token stop);

    /// The results of a node whose inputs are constant. Call it before any change, as it may throw `CannotApply`.
    Sample evaluate(NodeId id) const;

    /// The range of a tensor of the graph as it was matched. It may throw `CannotApply` too.
    Range rangeOf(ValueId id);

    /// Makes `redundant` the same tensor as `original`. Where both are inputs or outputs, a plain copy remains.
    void bypass(ValueId redundant, ValueId original);

    /// A new constant with other data and shape than the weights in `id`, but stored in the same way: behind a
    /// Dequantize if they are.
    ValueId addWeightsLike(ValueId id, Shape shape, Buffer data, Quantization quantization);
    /// The weights in `id` with leading ones up to the rank of the permutation, and then transposed.
    ValueId addTransposedWeights(ValueId id, const Ints& permutation);

private:
    Evaluator m_evaluator;
    std::function<Ranges()> m_measure;
    std::optional<Ranges> m_ranges;
    std::string m_whyNoRanges = "there is no data";
    std::stop_token m_stop;
};

/// An op that only copies a tensor, into one of this type.
Op copyOf(const Graph& graph, ValueId original, const TensorType& type);

/// Whether `addTransposedWeights` can move the elements of this value.
bool isMovableConstant(const Graph& graph, ValueId id);

} // namespace graft
