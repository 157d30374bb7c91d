#include "core/formats/tflite/ops/constraints.h"

#include "core/graph/lists.h"

namespace graft::quantize {

const Constraint* constraintOf(const Node& node)
{
    using enum Scales;
    constexpr bool int8Only = false;
    // The facts are those of operator_property.cc and of the kernels in LiteRT 2.2.0.
    static const auto table = byEachName<Constraint>({
        {"CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED", Layer},
        {"LSTM UNIDIRECTIONAL_SEQUENCE_LSTM SVDF", Recurrent, int8Only},
        {"ADD SUB MUL DIV BATCH_MATMUL ABS EXP LOG SQRT RSQRT MEAN SUM REDUCE_PROD RELU RELU6 LEAKY_RELU PRELU GELU "
         "FAKE_QUANT",
         Own},
        {"SQUARED_DIFFERENCE HARD_SWISH ELU RELU_N1_TO_1 RELU_0_TO_1 ARG_MAX ARG_MIN EQUAL NOT_EQUAL GREATER "
         "GREATER_EQUAL LESS LESS_EQUAL",
         Own, int8Only},
        {"RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE BROADCAST_TO TILE PACK UNPACK CONCATENATION SPLIT SPLIT_V SLICE "
         "STRIDED_SLICE GATHER GATHER_ND PAD PADV2 MIRROR_PAD REVERSE_V2 FILL SELECT SELECT_V2 MINIMUM MAXIMUM "
         "REDUCE_MAX REDUCE_MIN MAX_POOL_2D AVERAGE_POOL_2D RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR SPACE_TO_BATCH_ND "
         "BATCH_TO_SPACE_ND TOPK_V2 UNIQUE MATRIX_SET_DIAG DYNAMIC_UPDATE_SLICE DILATE STABLEHLO_GATHER "
         "STABLEHLO_PAD STABLEHLO_MAXIMUM STABLEHLO_MINIMUM",
         Shared},
        {"SPACE_TO_DEPTH DEPTH_TO_SPACE ONE_HOT SPARSE_TO_DENSE EMBEDDING_LOOKUP", Shared, int8Only},
        {"MATRIX_DIAG", SharedAtZero},
        {"SCATTER_ND WHERE", SharedAtZero, int8Only},
        {"SOFTMAX LOGISTIC", FixedResult, true, 1.0F / 256, -128},
        {"TANH", FixedResult, true, 1.0F / 128, 0},
        {"L2_NORMALIZATION", FixedResult, int8Only, 1.0F / 128, 0},
        {"LOG_SOFTMAX", FixedResult, int8Only, 16.0F / 256, 127},
        {"READ_VARIABLE ASSIGN_VARIABLE", Variable},
        {"SHAPE RANK", Any},
        {"QUANTIZE DEQUANTIZE WHILE IF CALL STABLEHLO_COMPOSITE STABLEHLO_WHILE STABLEHLO_CASE", Unchanged},
    });
    const auto found = table.find(node.op);
    return found == table.end() ? nullptr : &found->second;
}

const Constraint* constraintOf(const Graph& graph, NodeId id)
{
    return graph.dialect().family(graph.node(id)) == Family::Custom ? nullptr : constraintOf(graph.node(id));
}

bool ignoresScales(const Node& node)
{
    static const auto names =
        wordsOf("CAST FLOOR_DIV FLOOR_MOD STABLEHLO_ADD STABLEHLO_MULTIPLY STABLEHLO_SCATTER STABLEHLO_REDUCE_WINDOW");
    return contains(names, node.op);
}

bool isFloat32(const Graph& graph, ValueId id)
{
    return graph.has(id) && graph.type(id).dtype == DType::Float32;
}

bool isActivation(const Graph& graph, ValueId id)
{
    return isFloat32(graph, id) && !graph.value(id).data && graph.value(id).storage == Storage::Plain;
}

} // namespace graft::quantize
