#include "core/graph/param_writer.h"

#include "core/graph/constant.h"

#include <fmt/format.h>

namespace graft {

void ParamWriter::writeShared()
{
    Attributes& attributes = m_node.attributes;
    switch (m_node.kind) {
    case Kind::Reshape:
    case Kind::BroadcastTo:
    case Kind::Tile:
        return writeList(1, m_params.sizes);
    case Kind::Squeeze:
        return attributes.set("squeeze_dims", m_params.axes);
    case Kind::Transpose:
        return writeList(1, m_params.axes);
    case Kind::Slice:
        writeList(1, m_params.begin);
        return writeList(2, m_params.sizes);
    case Kind::StridedSlice:
        attributes.set("begin_mask", m_params.beginMask);
        attributes.set("end_mask", m_params.endMask);
        attributes.set("shrink_axis_mask", m_params.shrinkMask);
        writeList(1, m_params.begin);
        writeList(2, m_params.end);
        return writeList(3, m_params.strides);
    case Kind::Pad:
        return writeAmounts(1);
    case Kind::SpaceToBatch:
    case Kind::BatchToSpace:
        writeList(1, m_params.sizes);
        return writeAmounts(2);
    case Kind::Reduce:
        attributes.set("keep_dims", m_params.keepDims);
        return writeList(1, m_params.axes);
    case Kind::ResizeNearest:
        attributes.set("align_corners", m_params.alignCorners);
        attributes.set("half_pixel_centers", m_params.halfPixelCenters);
        return writeList(1, m_params.sizes);
    default:
        return;
    }
}

void ParamWriter::writeInput(std::size_t slot, const Shape& shape, const Ints& numbers)
{
    m_node.inputs.resize(std::max(m_node.inputs.size(), slot + 1), noValue);
    const Graph& graph = m_edit.graph();
    const ValueId old = m_node.inputs[slot];
    if (intsOf(graph, old) == numbers && graph.type(old) == TensorType{DType::Int32, shape})
        return;
    const std::string name =
        fmt::format("{}/{}", labelOf(graph, m_node.outputs.front()), graph.dialect().inputName(m_node, slot));
    Value constant = int32Constant(name, shape, numbers);
    if (graph.has(old))
        constant.controls = graph.value(old).controls;
    m_node.inputs[slot] = m_edit.addNamed(std::move(constant));
}

void ParamWriter::writeAmounts(std::size_t slot)
{
    Ints pairs;
    for (std::size_t axis = 0; axis < m_params.begin.size(); ++axis)
        pairs.insert(pairs.end(), {m_params.begin[axis], m_params.end[axis]});
    writeInput(slot, {std::ssize(m_params.begin), 2}, pairs);
}

} // namespace graft
