#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/op_table.h"
#include "core/formats/tflite/ops/translation.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/param_writer.h"

namespace graft::tflite {
namespace {

void writeParams(Edit& edit, Node& node, const Params& params)
{
    ParamWriter writer(edit, node, params);
    Attributes& attributes = node.attributes;
    switch (node.kind) {
    case Kind::Reshape:
        // Some delegates read the attribute even when the input is there.
        if (attributes.find("new_shape"))
            attributes.set("new_shape", params.sizes);
        return writer.writeShared();
    case Kind::Pack:
        attributes.set("values_count", std::ssize(node.inputs));
        [[fallthrough]];
    case Kind::Concat:
    case Kind::Gather:
        return attributes.set("axis", params.axes.at(0));
    case Kind::Split:
        attributes.set("num_splits", std::ssize(node.outputs));
        return writer.writeInput(node.op == "SPLIT" ? 0 : 2, {}, params.axes);
    case Kind::Conv:
    case Kind::DepthwiseConv:
        attributes.set("padding", enumerator("Padding", params.samePadding ? "SAME" : "VALID"));
        attributes.set("stride_h", params.strides.at(0));
        attributes.set("stride_w", params.strides.at(1));
        attributes.set("dilation_h_factor", params.dilations.at(0));
        return attributes.set("dilation_w_factor", params.dilations.at(1));
    case Kind::FullyConnected:
        return attributes.set("keep_num_dims", params.keepDims);
    case Kind::FakeQuant:
        attributes.set("min", double{params.range.min.at(0)});
        attributes.set("max", double{params.range.max.at(0)});
        attributes.set("num_bits", params.range.bits);
        return attributes.set("narrow_range", params.range.isNarrow);
    default:
        return writer.writeShared();
    }
}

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
    Node node = op.origin && op.origin->kind == op.kind ? *op.origin : makeNode(opNameOf(op.kind));
    node.outputs = outputs;
    writeOperands(node, op);
    writeParams(edit, node, op.params);

    const auto* fused = std::ranges::find(fusedActivations, op.activation);
    if (fused != fusedActivations.end() && (op.activation != Activation::None || node.attributes.find(activationField)))
        node.attributes.set(activationField, enumerator("ActivationFunctionType", fused - fusedActivations.begin()));

    return withRequiredVersion(edit.graph(), std::move(node));
}

} // namespace graft::tflite
