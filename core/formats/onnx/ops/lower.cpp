#include "core/formats/onnx/file/extras.h"
#include "core/formats/onnx/format.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/formats/onnx/ops/translation.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::onnx {
namespace {

class SettingWriter {
public:
    SettingWriter(Edit& edit, Node& node, const Params& params)
        : m_edit(edit), m_node(node), m_params(params), m_opset(opsetOf(edit.graph()))
    {
    }

    void write(Kind kind)
    {
        using enum Kind;
        switch (kind) {
        case Reshape:
            m_node.attributes.erase("allowzero");
            [[fallthrough]];
        case BroadcastTo:
        case Tile:
            return writeList("shape", 1, 0, m_params.sizes);
        case Squeeze:
            return writeList("axes", 1, 13, m_params.axes);
        case Reduce:
            return writeList("axes", 1, m_node.op == "ReduceSum" ? 13 : 18, m_params.axes);
        case Transpose:
            // A scalar has no order to give.
            return m_params.axes.empty() ? m_node.attributes.erase("perm")
                                         : m_node.attributes.set("perm", m_params.axes);
        case Concat:
        case Split:
        case Gather:
            return m_node.attributes.set("axis", m_params.axes.at(0));
        case StridedSlice:
            return writeSlice();
        case Pad:
            m_node.inputs.resize(std::min<std::size_t>(m_node.inputs.size(), 3));
            return writeList("pads", 1, 11, amounts());
        case Conv:
            if (!m_params.samePadding) {
                m_node.attributes.erase("auto_pad");
                m_node.attributes.set("pads", amounts());
            }
            return;
        case Clip:
            writeBound("min", 1, m_params.range.min.at(0));
            return writeBound("max", 2, m_params.range.max.at(0));
        case ResizeNearest:
            return writeResize();
        default:
            return;
        }
    }

private:
    Ints amounts() const
    {
        Ints all = m_params.begin;
        append(all, m_params.end);
        return all;
    }

    void writeInput(std::size_t slot, Value constant)
    {
        m_node.inputs.resize(std::max(m_node.inputs.size(), slot + 1), noValue);
        const Graph& graph = m_edit.graph();
        ValueId& id = m_node.inputs[slot];
        if (id != noValue && graph.type(id) == constant.type && graph.value(id).data == constant.data)
            return;
        constant.name = labelOf(graph, m_node.outputs.front()) + "/" + constant.name;
        id = m_edit.addNamed(std::move(constant));
    }

    /// It is an attribute before the opset `since`.
    void writeList(const std::string& name, std::size_t slot, int since, const Ints& numbers)
    {
        if (m_opset < since)
            m_node.attributes.set(name, numbers);
        else
            writeInput(slot, int64Constant(name, {std::ssize(numbers)}, numbers));
    }

    void writeSlice()
    {
        std::array<Ints, 4> lists;
        auto& [starts, ends, axes, steps] = lists;
        for (std::size_t axis = 0; axis < m_params.begin.size(); ++axis) {
            const bool isFromStart = ((m_params.beginMask >> axis) & 1) != 0;
            const bool isToEnd = ((m_params.endMask >> axis) & 1) != 0;
            if (isFromStart && isToEnd && m_params.strides[axis] == 1 &&
                (!axes.empty() || axis + 1 < m_params.begin.size()))
                continue;
            starts.push_back(isFromStart ? 0 : m_params.begin[axis]);
            ends.push_back(isToEnd ? INT64_MAX : m_params.end[axis]);
            axes.push_back(static_cast<std::int64_t>(axis));
            steps.push_back(m_params.strides[axis]);
        }
        writeList("starts", 1, 10, starts);
        writeList("ends", 2, 10, ends);
        writeList("axes", 3, 10, axes);
        if (m_opset >= 10)
            writeList("steps", 4, 10, steps);
    }

    void writeBound(const std::string& name, std::size_t slot, float bound)
    {
        if (std::isinf(bound) && (bound < 0) == (slot == 1))
            return;
        if (m_opset < 11)
            m_node.attributes.set(name, double{bound});
        else
            writeInput(slot, floatConstant(name, {}, {bound}));
    }

    /// By whole factors, in either layout.
    void writeResize()
    {
        const Shape input = m_edit.graph().shape(m_node.inputs.front());
        const std::size_t first = m_params.channelsFirst ? 2 : 1;
        std::vector<float> scales(input.size(), 1);
        for (const std::size_t axis : {0, 1})
            scales.at(first + axis) =
                static_cast<float>(m_params.sizes.at(axis)) / static_cast<float>(input.at(first + axis));
        m_node.attributes.set("mode", std::string("nearest"));
        if (m_opset >= 11) {
            m_node.attributes.set("coordinate_transformation_mode", std::string("asymmetric"));
            m_node.attributes.set("nearest_mode", std::string("floor"));
        }
        if (m_opset == 11 || m_opset == 12)
            writeInput(1, floatConstant("roi", {0}, {}));
        writeInput(m_opset < 11 ? 1 : 2, floatConstant("scales", {std::ssize(input)}, scales));
    }

    Edit& m_edit;
    Node& m_node;
    const Params& m_params;
    int m_opset;
};

} // namespace

Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs)
{
    const int opset = opsetOf(edit.graph());
    const bool isNew = !op.origin || op.origin->kind != op.kind || op.origin->op == "Flatten";
    Node node = isNew ? Node{.op = std::string(opNameOf(op.kind, opset))} : *op.origin;
    if (node.op.empty())
        fail("ONNX has no such op");
    node.native = std::make_shared<NodeExtra>(extraOf(node));
    node.outputs = outputs;
    node.inputs.resize(op.kind == Kind::Concat ? op.operands.size() : std::max(node.inputs.size(), op.operands.size()));
    std::ranges::copy(op.operands, node.inputs.begin());
    SettingWriter(edit, node, op.params).write(op.kind);
    while (node.inputs.back() == noValue)
        node.inputs.pop_back();
    node.kind = kindOf(node, opset);
    return node;
}

} // namespace graft::onnx
