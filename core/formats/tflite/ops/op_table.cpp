#include "core/formats/tflite/ops/op_table.h"

#include "core/formats/tflite/file/extras.h"
#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"

#include <model_generated.h>

namespace graft::tflite {
namespace {

constexpr std::string_view layerInputs = "input filter bias";
constexpr std::string_view lstmInputs =
    "input input_to_input input_to_forget input_to_cell input_to_output recurrent_to_input recurrent_to_forget "
    "recurrent_to_cell recurrent_to_output cell_to_input cell_to_forget cell_to_output input_bias forget_bias "
    "cell_bias output_bias projection projection_bias output_state cell_state input_norm forget_norm cell_norm "
    "output_norm";
constexpr std::string_view rnnInputs = "input weights recurrent bias state";

const std::vector<OpInfo>& groups()
{
    using enum Kind;
    static const std::vector<OpInfo> table{
        {"CONV_2D", Conv, Family::Layer, "Conv2D", layerInputs},
        {"DEPTHWISE_CONV_2D", DepthwiseConv, Family::Layer, "DepthwiseConv2D", layerInputs},
        {"TRANSPOSE_CONV", TransposeConv, Family::Layer, "TransposeConv", "shape filter input bias"},
        {"FULLY_CONNECTED", FullyConnected, Family::Layer, "FullyConnected", "input weights bias"},
        {"CONV_3D", Pure, Family::Layer, "Conv3D", layerInputs},
        {"CONV_3D_TRANSPOSE", Pure, Family::Layer, "Conv3D", "shape filter input bias"},
        {"BATCH_MATMUL", Pure, Family::Layer, "BatchMatMul"},
        {"EMBEDDING_LOOKUP", Pure, Family::Layer, "", "ids table"},
        {"LSTM", Opaque, Family::Layer, "LSTM", lstmInputs},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", Opaque, Family::Layer, "UnidirectionalSequenceLSTM", lstmInputs},
        {"RNN UNIDIRECTIONAL_SEQUENCE_RNN", Opaque, Family::Layer, "", rnnInputs},
        {"SVDF", Opaque, Family::Layer, "SVDF", "input feature time bias state"},
        {"BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN STABLEHLO_CONVOLUTION STABLEHLO_DOT_GENERAL", Opaque,
         Family::Layer},

        {"RELU", Relu, Family::Activation},
        {"RELU6", Relu6, Family::Activation},
        {"RELU_N1_TO_1", ReluN1To1, Family::Activation},
        {"RELU_0_TO_1", Relu0To1, Family::Activation},
        {"HARD_SWISH", HardSwish, Family::Activation},
        {"PRELU", Prelu, Family::Activation, "", "input alpha"},
        {"LEAKY_RELU", Elementwise, Family::Activation, "LeakyRelu"},
        {"LOGISTIC TANH ELU", Elementwise, Family::Activation},
        {"GELU", Elementwise, Family::Activation, "Gelu"},
        {"SOFTMAX", Pure, Family::Activation, "Softmax"},
        {"LOG_SOFTMAX", Pure, Family::Activation},

        {"MAX_POOL_2D", MaxPool, Family::Pool, "Pool2D"},
        {"AVERAGE_POOL_2D", AveragePool, Family::Pool, "Pool2D"},
        {"L2_POOL_2D", Pure, Family::Pool, "Pool2D"},
        {"SUM MEAN REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", Reduce, Family::Pool, "Reducer",
         "input axes"},
        {"ARG_MAX", Pure, Family::Pool, "ArgMax", "input axis"},
        {"ARG_MIN", Pure, Family::Pool, "ArgMin", "input axis"},
        {"CUMSUM", Pure, Family::Pool, "Cumsum", "input axis"},
        {"TOPK_V2", Pure, Family::Pool, "", "input k"},
        {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", Pure, Family::Pool, "",
         "boxes scores max_count iou_threshold score_threshold sigma"},
        {"SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN", Pure,
         Family::Pool},
        {"L2_NORMALIZATION", Pure, Family::Normalization, "L2Norm"},
        {"LOCAL_RESPONSE_NORMALIZATION", Pure, Family::Normalization, "LocalResponseNormalization"},

        {"ADD", Add, Family::Arithmetic, "Add", "a b"},
        {"SUB", Sub, Family::Arithmetic, "Sub", "a b"},
        {"MUL", Mul, Family::Arithmetic, "Mul", "a b"},
        {"DIV", Div, Family::Arithmetic, "Div", "a b"},
        {"MINIMUM", Minimum, Family::Arithmetic, "", "a b"},
        {"MAXIMUM", Maximum, Family::Arithmetic, "", "a b"},
        {"POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL "
         "LOGICAL_AND LOGICAL_OR BITWISE_XOR RIGHT_SHIFT",
         Elementwise, Family::Arithmetic, "", "a b"},
        {"ABS NEG EXP LOG SQRT RSQRT SQUARE SIN COS SIGN LOGICAL_NOT ADD_N ATAN2", Elementwise, Family::Arithmetic},
        {"ROUND FLOOR CEIL", Round, Family::Arithmetic},
        {"RFFT2D REAL IMAG COMPLEX_ABS BUCKETIZE", Pure, Family::Arithmetic},

        {"RESHAPE", Reshape, Family::Shape, "", "input shape"},
        {"SQUEEZE", Squeeze, Family::Shape, "Squeeze"},
        {"EXPAND_DIMS", ExpandDims, Family::Shape, "", "input axis"},
        {"TRANSPOSE", Transpose, Family::Shape, "", "input perm"},
        {"BROADCAST_TO", BroadcastTo, Family::Shape, "", "input shape"},
        {"SHAPE", ShapeOf, Family::Shape, "Shape"},
        {"SPACE_TO_BATCH_ND", SpaceToBatch, Family::Shape, "", "input block paddings"},
        {"BATCH_TO_SPACE_ND", BatchToSpace, Family::Shape, "", "input block crops"},
        {"SPACE_TO_DEPTH", Pure, Family::Shape, "SpaceToDepth"},
        {"DEPTH_TO_SPACE", Pure, Family::Shape, "DepthToSpace"},
        {"RANK BROADCAST_ARGS", Pure, Family::Shape},

        {"PACK", Pack, Family::Data, "Pack"},
        {"CONCATENATION", Concat, Family::Data, "Concatenation"},
        {"SPLIT", Split, Family::Data, "Split", "axis input"},
        {"SPLIT_V", Split, Family::Data, "SplitV", "input sizes axis"},
        {"SLICE", Slice, Family::Data, "", "input begin size"},
        {"STRIDED_SLICE", StridedSlice, Family::Data, "StridedSlice", "input begin end strides"},
        {"GATHER", Gather, Family::Data, "Gather", "input indices"},
        {"GATHER_ND", Pure, Family::Data, "", "input indices"},
        {"PAD PADV2", Pad, Family::Data, "", "input paddings value"},
        {"MIRROR_PAD", Pad, Family::Data, "MirrorPad", "input paddings"},
        {"RESIZE_NEAREST_NEIGHBOR", ResizeNearest, Family::Data, "ResizeNearestNeighbor", "input size"},
        {"RESIZE_BILINEAR", Pure, Family::Data, "ResizeBilinear", "input size"},
        {"SELECT_V2", Elementwise, Family::Data, "", "condition then else"},
        {"SELECT", Pure, Family::Data, "", "condition then else"},
        {"TILE", Tile, Family::Data, "", "input multiples"},
        {"FILL", Pure, Family::Data, "", "shape value"},
        {"RANGE", Pure, Family::Data, "", "start limit step"},
        {"ONE_HOT", Pure, Family::Data, "OneHot", "indices depth on off"},
        {"REVERSE_V2", Pure, Family::Data, "", "input axes"},
        {"UNPACK", Pure, Family::Data, "Unpack"},
        {"UNIQUE", Pure, Family::Data, "Unique"},
        {"WHERE ZEROS_LIKE SCATTER_ND SPARSE_TO_DENSE REVERSE_SEQUENCE MATRIX_DIAG MATRIX_SET_DIAG "
         "DYNAMIC_UPDATE_SLICE DILATE",
         Pure, Family::Data},
        {"HASHTABLE_LOOKUP LSH_PROJECTION CONCAT_EMBEDDINGS SKIP_GRAM EMBEDDING_LOOKUP_SPARSE RANDOM_STANDARD_NORMAL "
         "RANDOM_UNIFORM MULTINOMIAL REDUCE_WINDOW",
         Opaque, Family::Data},
        {"STABLEHLO_GATHER", Opaque, Family::Data, "StablehloGather", "input indices"},
        {"STABLEHLO_PAD", Opaque, Family::Data, "StablehloPad", "input value"},

        {"QUANTIZE", Quantize, Family::Quantization},
        {"DEQUANTIZE", Dequantize, Family::Quantization},
        {"FAKE_QUANT", FakeQuant, Family::Quantization, "FakeQuant"},
        {"DENSIFY", Densify, Family::Quantization},
        {"CAST", Cast, Family::Quantization},
        {"BITCAST", Pure, Family::Quantization},

        {"WHILE", Opaque, Family::Control, "While"},
        {"IF", Opaque, Family::Control, "If"},
        {"STABLEHLO_COMPOSITE", Opaque, Family::Control, "StableHLOComposite"},
        {"CALL CALL_ONCE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT "
         "HASHTABLE_SIZE STABLEHLO_WHILE STABLEHLO_CASE",
         Opaque, Family::Control},
    };
    return table;
}

} // namespace

const OpInfo& opInfo(std::string_view name)
{
    static const auto byName = byEachName(groups());
    static const OpInfo unlisted{.kind = Kind::Opaque, .family = Family::Custom};
    static const OpInfo stableHlo{.kind = Kind::Opaque, .family = Family::Arithmetic};
    if (const auto found = byName.find(name); found != byName.end())
        return found->second;
    return name.starts_with("STABLEHLO_") && name != "STABLEHLO_CUSTOM_CALL" ? stableHlo : unlisted;
}

std::string_view opNameOf(Kind kind)
{
    const auto group = std::ranges::find(groups(), kind, &OpInfo::kind);
    if (kind <= Kind::Elementwise || group == groups().end())
        fail("a new op needs a kind that names one op");
    return wordsOf(group->names).front();
}

std::string builtinNamed(std::string_view typed)
{
    for (const schema::BuiltinOperator code : schema::EnumValuesBuiltinOperator()) {
        if (isSameName(typed, schema::EnumNameBuiltinOperator(code)))
            return schema::EnumNameBuiltinOperator(code);
    }
    return {};
}

Node makeNode(std::string_view name)
{
    constexpr std::int64_t largestLegacyCode = 127;
    const OpInfo& info = opInfo(name);
    const std::int64_t code = enumerator("BuiltinOperator", name).value;
    auto extra = std::make_shared<OperatorExtra>();
    extra->code.builtin = static_cast<std::int32_t>(code);
    extra->code.legacyBuiltin = static_cast<std::int8_t>(std::min(code, largestLegacyCode));

    Node node{.op = std::string(name), .kind = info.kind};
    if (!info.options.empty()) {
        const std::string table = std::string(info.options) + "Options";
        UnknownFields none;
        if (name.starts_with("STABLEHLO_"))
            extra->options2Tag = static_cast<std::uint8_t>(enumerator("BuiltinOptions2", table).value);
        else
            extra->optionsTag = static_cast<std::uint8_t>(enumerator("BuiltinOptions", table).value);
        node.attributes = readTable(tableType(table), nullptr, none);
    }
    node.native = std::move(extra);
    return node;
}

} // namespace graft::tflite
