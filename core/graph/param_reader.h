#pragma once

#include "core/graph/graph.h"

namespace graft {

/// Reads a node's settings into `Params`, for the dialects. Each step returns false if they do not fit.
class ParamReader {
public:
    /// The op has its operands already.
    ParamReader(const Graph& graph, const Node& node, Op& op);

    /// The kinds whose attributes and constant inputs TensorFlow and TFLite spell alike. Any other has nothing to read.
    bool readShared();

    bool readInput(std::size_t slot, Ints& into, std::optional<std::size_t> count) const;
    /// One axis of the first operand.
    bool readAxisInput(std::size_t slot);
    bool readAxisAttribute(const TensorType& of);
    bool readPadding(bool withZero);
    bool readReduction(Reduction reduction);
    /// For a Reshape whose target is not a constant.
    bool readTargetFromResult();

private:
    bool normalizeAxes(const TensorType& type);
    bool readSqueezed();
    bool readPermutation();
    bool readStridedSlice();
    bool readAmounts(std::size_t slot, std::size_t axes);

    const Graph& m_graph;
    const Node& m_node;
    Params& m_params;
    const TensorType& m_input;
    const TensorType& m_output;
};

} // namespace graft
