#pragma once

#include "core/graph/edit.h"

namespace graft {

/// Writes `Params` into a node, for the dialects. A constant input that already holds the right numbers stays.
class ParamWriter {
public:
    /// The node has its outputs already.
    ParamWriter(Edit& edit, Node& node, const Params& params) : m_edit(edit), m_node(node), m_params(params) {}

    /// The kinds whose attributes and constant inputs TensorFlow and TFLite spell alike.
    void writeShared();
    void writeInput(std::size_t slot, const Shape& shape, const Ints& numbers);

private:
    void writeList(std::size_t slot, const Ints& numbers) { writeInput(slot, {std::ssize(numbers)}, numbers); }
    void writeAmounts(std::size_t slot);

    Edit& m_edit;
    Node& m_node;
    const Params& m_params;
};

} // namespace graft
