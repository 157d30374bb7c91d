#include "core/formats/graphdef/attributes.h"
#include "core/formats/graphdef/op_table.h"
#include "core/formats/graphdef/settings.h"
#include "core/formats/graphdef/translation.h"
#include "core/graph/lists.h"
#include "core/graph/param_writer.h"

namespace graft::graphdef {
namespace {

void writeOperands(Node& node, const Op& op)
{
    const auto slots = operandSlots(node, op.operands.size());
    if (node.kind == Kind::Pack || node.kind == Kind::Concat) {
        const ValueId axis = node.kind == Kind::Concat && !node.inputs.empty() ? node.inputs[axisSlot(node)] : noValue;
        node.inputs.assign(slots.size() + (node.kind == Kind::Concat ? 1 : 0), axis);
        node.attributes.set("N", std::ssize(slots));
    }
    for (std::size_t index = 0; index < slots.size(); ++index) {
        node.inputs.resize(std::max(node.inputs.size(), slots[index] + 1), noValue);
        node.inputs[slots[index]] = op.operands.at(index);
    }
}

void writeLayout(Node& node, bool channelsFirst)
{
    if (channelsFirst != isChannelsFirst(node))
        node.attributes.set("data_format", std::string(channelsFirst ? "NCHW" : "NHWC"));
}

void writeParams(Edit& edit, Node& node, const Params& params)
{
    ParamWriter writer(edit, node, params);
    Attributes& attributes = node.attributes;
    switch (node.kind) {
    case Kind::Pack:
        return attributes.set("axis", params.axes.at(0));
    case Kind::Concat:
    case Kind::Split:
    case Kind::Gather:
        if (node.op != "Gather")
            writer.writeInput(axisSlot(node), {}, params.axes);
        if (node.op == "ConcatV2")
            attributes.set("Tidx", dataTypeOf(DType::Int32));
        return;
    case Kind::TransposeConv:
        if (!params.sizes.empty())
            writer.writeInput(0, {4}, params.sizes);
        [[fallthrough]];
    case Kind::Conv:
    case Kind::DepthwiseConv:
    case Kind::MaxPool:
    case Kind::AveragePool:
        writeWindow(node, params);
        [[fallthrough]];
    case Kind::BiasAdd:
    case Kind::BatchNorm:
        return writeLayout(node, params.channelsFirst);
    case Kind::FakeQuant:
        if (node.op != opNameOf(Kind::FakeQuant))
            return;
        attributes.set("min", double{params.range.min.at(0)});
        attributes.set("max", double{params.range.max.at(0)});
        attributes.set("num_bits", params.range.bits);
        return attributes.set("narrow_range", params.range.isNarrow);
    default:
        writer.writeShared();
        // Old versions of TensorFlow refuse an attribute that they do not know.
        if (!params.halfPixelCenters)
            attributes.erase("half_pixel_centers");
    }
}

void writeTypes(const Graph& graph, Node& node, bool isNew)
{
    const auto names = wordsOf(opInfo(node.op).typeAttributes);
    for (std::size_t slot = 0; slot < std::min(names.size(), node.inputs.size()); ++slot) {
        if (names[slot] != "-" && (isNew || node.attributes.find(names[slot])))
            node.attributes.set(names[slot], dataTypeOf(graph.type(node.inputs[slot]).dtype));
    }
}

/// A new node runs on the device of the one that it replaces, or else on that of its input.
std::string deviceNear(const Graph& graph, ValueId result, ValueId input)
{
    const NodeId neighbour = graph.producer(graph.producer(result) != noNode ? result : input);
    return neighbour == noNode ? "" : extraOf(graph.node(neighbour).native).device;
}

} // namespace

Node lower(Edit& edit, const Op& op, const std::vector<ValueId>& outputs)
{
    const bool isNew = !op.origin || op.origin->kind != op.kind;
    Node node = isNew ? Node{.op = std::string(opNameOf(op.kind)), .kind = op.kind} : *op.origin;
    auto extra = std::make_shared<NodeExtra>(extraOf(node.native));
    if (isNew)
        extra->device = deviceNear(edit.graph(), outputs.front(), op.operands.front());
    node.native = std::move(extra);
    node.outputs = outputs;
    node.attributes.erase("_output_shapes");
    writeOperands(node, op);
    writeParams(edit, node, op.params);
    writeTypes(edit.graph(), node, isNew);
    return node;
}

} // namespace graft::graphdef
