// The facts are those of delegates/gpu/common/model_builder.cc and tools/versioning/gpu_compatibility.cc.

#include "core/formats/tflite/targets/target.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"

namespace graft::targets {
namespace {

std::int64_t computedInputs(const Graph& graph, const Node& node)
{
    return std::ranges::count_if(node.inputs,
                                 [&](ValueId id) { return id != noValue && storedWeights(graph, id) == noValue; });
}

std::size_t rankOf(const Graph& graph, const Node& node, std::size_t slot)
{
    return slot < node.inputs.size() && graph.has(node.inputs[slot]) ? graph.type(node.inputs[slot]).rank() : 0;
}

std::string oneComputed(const Graph& graph, const Node& node)
{
    return computedInputs(graph, node) == 1 ? "" : "needs one computed input, and constants for the rest";
}

std::string someComputed(const Graph& graph, const Node& node)
{
    return computedInputs(graph, node) == 1 || computedInputs(graph, node) == 2 ? ""
                                                                                : "needs one or two computed inputs";
}

std::string convolution(const Graph& graph, const Node& node)
{
    if (node.kind == Kind::TransposeConv &&
        (node.inputs.empty() || storedWeights(graph, node.inputs.front()) == noValue))
        return "needs a constant output shape";
    return someComputed(graph, node);
}

std::string fullyConnected(const Graph& graph, const Node& node)
{
    if (node.attributes.integer("weights_format") != 0 || node.inputs.empty() ||
        storedWeights(graph, node.inputs.front()) != noValue)
        return "needs a computed input, and weights in the plain format";
    return someComputed(graph, node);
}

std::string slice(const Graph& graph, const Node& node)
{
    for (const char* mask : {"ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
        if (node.attributes.integer(mask) != 0)
            return fmt::format("takes no {}", mask);
    }
    return rankOf(graph, node, 0) < 3 ? "needs an input of rank 3 or 4" : oneComputed(graph, node);
}

std::string pad(const Graph& graph, const Node& node)
{
    if (node.attributes.integer("mode") != 0)
        return "only reflects";
    return rankOf(graph, node, 0) < 3 ? "needs an input of rank 3 or 4" : oneComputed(graph, node);
}

std::string gather(const Graph& graph, const Node& node)
{
    return rankOf(graph, node, 1) == 1 && graph.type(node.inputs[1]).dtype == DType::Int32
               ? ""
               : "needs a vector of int32 indices";
}

std::string cast(const Graph& graph, const Node& node)
{
    if (node.inputs.size() != 1 || node.outputs.size() != 1 || !graph.has(node.inputs.front()) ||
        !graph.has(node.outputs.front()))
        return "needs one input and one result";
    const std::array types{graph.type(node.inputs.front()).dtype, graph.type(node.outputs.front()).dtype};
    const bool isNumeric =
        std::ranges::all_of(types, [](DType dtype) { return dtype == DType::Float32 || dtype == DType::Int32; });
    return isNumeric || (contains(types, DType::Bool) && std::ranges::any_of(types, isFloat))
               ? ""
               : "converts only between float and int32, or float and bool";
}

std::string softmax(const Graph& /*graph*/, const Node& node)
{
    return node.attributes.real("beta") == 1 ? "" : "needs a beta of 1";
}

std::string twoInputs(const Graph& /*graph*/, const Node& node)
{
    return node.inputs.size() == 2 ? "" : "takes exactly two inputs";
}

} // namespace

const Target& gpu()
{
    constexpr std::string_view usual = "float32 float16 int8 uint8";
    static const Target target{
        "gpu",
        "the GPU delegate of LiteRT 2.2.0",
        usual,
        4,
        true,
        byEachName<KernelSupport>({
            {"CONV_2D DEPTHWISE_CONV_2D", 6, "", 0, convolution},
            {"TRANSPOSE_CONV", 3, "", 0, convolution},
            {"FULLY_CONNECTED", 9, "", 0, fullyConnected},
            {"LSTM", 4},
            {"ABS COS ELU EXP FLOOR GELU LOG LOGISTIC NEG RSQRT SIGN SIN SQRT SQUARE TANH", 2, "", 0, oneComputed},
            {"ADD DIV SUB EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM "
             "POW "
             "SQUARED_DIFFERENCE",
             2, "", 0, someComputed},
            {"MUL", 3, "", 0, someComputed},
            {"ADD_N", 2, "", 0, twoInputs},
            {"LOGICAL_AND", 2, "bool", 0, someComputed},
            {"RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU CONCATENATION", 2},
            {"AVERAGE_POOL_2D MAX_POOL_2D SPACE_TO_DEPTH QUANTIZE", 2, "", 0, oneComputed},
            {"PRELU SELECT SELECT_V2 CUMSUM DENSIFY ONE_HOT", 1},
            {"DEQUANTIZE", 3},
            {"SOFTMAX", 2, "", 0, softmax},
            {"RESHAPE", 1, "", 0, oneComputed},
            {"TRANSPOSE", 4, "", 0, oneComputed},
            {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", 3, "", 0, oneComputed},
            {"PAD PADV2 MIRROR_PAD", 2, "", 0, pad},
            {"SLICE", 2, "", 0, slice},
            {"STRIDED_SLICE", 4, "", 0, slice},
            {"GATHER", 1, "", 0, gather},
            {"CAST", 0, "any", 0, cast},
            {"HARD_SWISH DEPTH_TO_SPACE TILE MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD", 0, "", 0, oneComputed},
            {"BATCH_MATMUL PACK UNPACK SPLIT SPLIT_V Convolution2DTransposeBias MaxPoolingWithArgmax2D MaxUnpooling2D "
             "Resampler"},
        })};
    return target;
}

} // namespace graft::targets
