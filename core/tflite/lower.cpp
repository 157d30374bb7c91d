#include "core/graph/constant.h"
#include "core/graph/edit.h"
#include "core/tflite/extras.h"
#include "core/tflite/op_table.h"
#include "core/tflite/translation.h"
#include "core/tflite/versions.h"

#include <fmt/format.h>

namespace graft::tflite {
namespace {

class ParamWriter {
public:
    ParamWriter(Edit& edit, Node& node, const Params& params) : m_edit(edit), m_node(node), m_params(params) {}

    void write()
    {
        Attributes& attributes = m_node.attributes;
        switch (m_node.kind) {
        case Kind::Reshape:
            // Some delegates read the attribute even when the input is there.
            if (attributes.find("new_shape"))
                attributes.set("new_shape", m_params.sizes);
            [[fallthrough]];
        case Kind::BroadcastTo:
        case Kind::Tile:
            return writeList(1, m_params.sizes);
        case Kind::Squeeze:
            return attributes.set("squeeze_dims", m_params.axes);
        case Kind::Transpose:
            return writeList(1, m_params.axes);
        case Kind::Pack:
            attributes.set("values_count", std::ssize(m_node.inputs));
            [[fallthrough]];
        case Kind::Concat:
        case Kind::Gather:
            return attributes.set("axis", m_params.axes.at(0));
        case Kind::Split:
            attributes.set("num_splits", std::ssize(m_node.outputs));
            return writeInput(m_node.op == "SPLIT" ? 0 : 2, {}, m_params.axes);
        case Kind::Slice:
            writeList(1, m_params.begin);
            return writeList(2, m_params.sizes);
        case Kind::StridedSlice:
            return writeStridedSlice();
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
        case Kind::Conv:
        case Kind::DepthwiseConv:
            return writeWindow();
        case Kind::FullyConnected:
            return attributes.set("keep_num_dims", m_params.keepDims);
        default:
            return;
        }
    }

private:
    void writeInput(std::size_t slot, const Shape& shape, const Ints& numbers)
    {
        m_node.inputs.resize(std::max(m_node.inputs.size(), slot + 1), noValue);
        const Graph& graph = m_edit.graph();
        const ValueId old = m_node.inputs[slot];
        if (intsOf(graph, old) == numbers && graph.type(old) == TensorType{DType::Int32, shape})
            return;
        const std::string name =
            fmt::format("{}/{}", labelOf(graph, m_node.outputs.front()), graph.dialect().inputName(m_node, slot));
        m_node.inputs[slot] = m_edit.addNamed(int32Constant(name, shape, numbers));
    }

    void writeList(std::size_t slot, const Ints& numbers) { writeInput(slot, {std::ssize(numbers)}, numbers); }

    void writeAmounts(std::size_t slot)
    {
        Ints pairs;
        for (std::size_t axis = 0; axis < m_params.begin.size(); ++axis)
            pairs.insert(pairs.end(), {m_params.begin[axis], m_params.end[axis]});
        writeInput(slot, {std::ssize(m_params.begin), 2}, pairs);
    }

    void writeStridedSlice()
    {
        m_node.attributes.set("begin_mask", m_params.beginMask);
        m_node.attributes.set("end_mask", m_params.endMask);
        m_node.attributes.set("shrink_axis_mask", m_params.shrinkMask);
        writeList(1, m_params.begin);
        writeList(2, m_params.end);
        writeList(3, m_params.strides);
    }

    void writeWindow()
    {
        m_node.attributes.set("padding", enumerator("Padding", m_params.samePadding ? "SAME" : "VALID"));
        m_node.attributes.set("stride_h", m_params.strides.at(0));
        m_node.attributes.set("stride_w", m_params.strides.at(1));
        m_node.attributes.set("dilation_h_factor", m_params.dilations.at(0));
        m_node.attributes.set("dilation_w_factor", m_params.dilations.at(1));
    }

    Edit& m_edit;
    Node& m_node;
    const Params& m_params;
};

void writeOperands(Node& node, const Op& op)
{
    const auto slots = operandSlots(node, op.operands.size());
    if (node.kind == Kind::Pack || node.kind == Kind::Concat)
        node.inputs.clear();
    for (std::size_t index = 0; index < op.operands.size(); ++index) {
        const std::size_t slot = slots.at(index);
        if (slot >= node.inputs.size() && op.operands[index] == noValue)
            continue;
        node.inputs.resize(std::max(node.inputs.size(), slot + 1), noValue);
        node.inputs[slot] = op.operands[index];
    }
}

} // namespace

Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs)
{
    Node node = op.origin && op.origin->kind == op.kind ? *op.origin : makeNode(opInfo(op.kind).name);
    auto extra = std::make_shared<OperatorExtra>(extraOf(node));
    node.outputs = outputs;
    writeOperands(node, op);
    ParamWriter(edit, node, op.params).write();

    const auto* fused = std::ranges::find(fusedActivations, op.activation);
    if (fused != fusedActivations.end() && (op.activation != Activation::None || node.attributes.find(activationField)))
        node.attributes.set(activationField, enumerator("ActivationFunctionType", fused - fusedActivations.begin()));

    // A file may leave out an option table that holds only defaults.
    if (extra->optionsTag == 0 && !node.attributes.entries().empty())
        extra->optionsTag = extraOf(makeNode(node.op)).optionsTag;
    extra->code.version = std::max(extra->code.version, requiredVersion(edit.graph(), node));
    node.native = std::move(extra);
    return node;
}

} // namespace graft::tflite
