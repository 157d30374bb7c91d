#pragma once

#include "core/graph/edit.h"
#include "core/graph/error.h"
#include "core/graph/tensor.h"

#include <functional>

namespace graft {

/// Computes the outputs of a graph that has no inputs. Throws `Error` if it cannot.
using Evaluator = std::function<Sample(const Graph&, const std::stop_token&)>;

/// A match turned out not to be possible after all. Nothing was changed.
class CannotApply : public Error {
public:
    using Error::Error;
};

/// The edit that a match is applied to.
class Rewriter : public Edit {
public:
    Rewriter(Graph base, Evaluator evaluator, std::stop_token stop);

    /// The results of a node whose inputs are constant. Call it before any change, as it may throw `CannotApply`.
    Sample evaluate(NodeId id) const;

    /// Makes `redundant` the same tensor as `original`. Where both are ends of the graph, a plain copy remains.
    void bypass(ValueId redundant, ValueId original);

    /// A new constant with other data and shape than the weights in `id`, but stored in the same way: behind a
    /// Dequantize if they are.
    ValueId addWeightsLike(ValueId id, Shape shape, Buffer data, Quantization quantization);
    /// The weights in `id` with leading ones up to the rank of the permutation, and then transposed.
    ValueId addTransposedWeights(ValueId id, const Ints& permutation);

private:
    Evaluator m_evaluator;
    std::stop_token m_stop;
};

/// Whether `addTransposedWeights` can move the elements of this value.
bool isMovableConstant(const Graph& graph, ValueId id);

} // namespace graft
