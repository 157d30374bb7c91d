#include "core/formats/tflite/ops/translation.h"

#include "core/formats/tflite/file/reflection.h"
#include "core/formats/tflite/ops/versions.h"
#include "core/graph/constant.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include <map>

namespace graft::tflite {
namespace {

/// Why LiteRT's kernel would take no notice of an attribute that a node now has; empty if it would.
std::string whyIgnored(const Graph& graph, NodeId id, const Node& node, const std::string& name)
{
    const auto isAmong = [](std::string_view words, std::string_view word) { return contains(wordsOf(words), word); };
    const auto hasInput = [&](std::size_t slot) { return slot < node.inputs.size() && node.inputs[slot] != noValue; };
    const bool isFloatOp = !node.outputs.empty() && isFloat(graph.type(node.outputs.front()).dtype);
    if (name == "fused_activation_function") {
        const std::string activation = graph.dialect().activationName(node);
        if (node.op.ends_with("LSTM") || node.op.ends_with("RNN") || node.op == "SVDF")
            return isFloatOp || activation == (node.op == "SVDF" ? "RELU" : "TANH")
                       ? ""
                       : "its integer kernel has a fixed activation";
        const bool clamps =
            graph.dialect().appliesActivation(graph, id) || isAmong("CONV_3D CONV_3D_TRANSPOSE L2_POOL_2D", node.op) ||
            (isAmong("ADD SUB MUL DIV", node.op) && graph.type(node.outputs.front()).dtype == DType::Int32);
        if (!activation.empty() && !clamps)
            return "its kernel applies no activation";
        return activation == "TANH" ? "its kernel can only clamp its result" : "";
    }
    if (name == "depth_multiplier")
        return "its kernel takes that from the shape of the weights";
    if (isAmong("new_shape new_height new_width", name) && hasInput(1))
        return "its kernel takes that from its second input";
    if (name == "asymmetric_quantize_inputs" && !isHybrid(graph, id))
        return "that is only for a float op with integer weights";
    if (name == "pot_scale_int16" && graph.type(node.outputs.front()).dtype != DType::Int16)
        return "that is only for int16";
    return name == "proj_clip" && !hasInput(16) ? "it has no projection" : "";
}

} // namespace

std::vector<Attributes::Value> choicesOf(std::string_view attribute)
{
    static const std::map<std::string_view, std::pair<std::string_view, std::string_view>> enums{
        {"padding", {"Padding", "SAME VALID"}},
        {"fused_activation_function", {"ActivationFunctionType", "NONE RELU RELU_N1_TO_1 RELU6 TANH"}},
        {"mode", {"MirrorPadMode", "REFLECT SYMMETRIC"}}};
    std::vector<Attributes::Value> choices;
    if (const auto found = enums.find(attribute); found != enums.end()) {
        for (const std::string_view name : wordsOf(found->second.second))
            choices.emplace_back(enumerator(found->second.first, name));
    }
    return choices;
}

Node withAttributeAccepted(const Graph& graph, NodeId id, Node changed, const std::string& attribute)
{
    if (const std::string reason = whyIgnored(graph, id, changed, attribute); !reason.empty())
        fail("{} would ignore it: {}", changed.op, reason);
    return withRequiredVersion(graph, std::move(changed));
}

} // namespace graft::tflite
