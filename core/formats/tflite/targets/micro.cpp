// The facts are those of micro_mutable_op_resolver.h and the reference kernels. It does not look at op versions.

#include "core/formats/tflite/targets/target.h"
#include "core/graph/lists.h"

namespace graft::targets {

const Target& micro()
{
    constexpr std::string_view bytes = "float32 int8";
    constexpr std::string_view words = "float32 int8 int16";
    constexpr std::string_view numbers = "float32 int8 int16 int32";
    constexpr std::string_view everything = "float32 int8 int16 int32 int64 bool";
    static const Target target{
        "micro",
        "LiteRT for Microcontrollers of 20 August 2026 (commit 90b983c)",
        "",
        6,
        false,
        byEachName<KernelSupport>({
            {"CEIL FLOOR ROUND EXP LOG SIN COS SQRT SQUARE NEG FLOOR_DIV FLOOR_MOD L2_POOL_2D", 0, "float32"},
            {"ADD_N ARG_MAX ARG_MIN CUMSUM DEPTH_TO_SPACE SPACE_TO_DEPTH ELU EMBEDDING_LOOKUP GATHER GATHER_ND "
             "HARD_SWISH "
             "LOG_SOFTMAX MIRROR_PAD RESIZE_BILINEAR SVDF",
             0, bytes},
            {"BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND L2_NORMALIZATION", 0, bytes, 4},
            {"ABS RSQRT AVERAGE_POOL_2D MAX_POOL_2D BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV "
             "FULLY_CONNECTED "
             "UNIDIRECTIONAL_SEQUENCE_LSTM RELU RELU6 LEAKY_RELU PRELU LOGISTIC TANH SOFTMAX MEAN SUM REDUCE_MAX "
             "REDUCE_MIN EXPAND_DIMS RESIZE_NEAREST_NEIGHBOR SELECT_V2",
             0, words},
            {"TRANSPOSE", 0, words, 5},
            {"ADD SUB MUL SQUARED_DIFFERENCE PAD PADV2 SPLIT SPLIT_V UNPACK FILL DYNAMIC_UPDATE_SLICE", 0, numbers},
            {"DIV", 0, "float32 int8 int32"},
            {"MAXIMUM MINIMUM PACK", 0, "float32 int8 int16 int32 int64"},
            {"ZEROS_LIKE", 0, "float32 int8 int32 int64"},
            {"STRIDED_SLICE", 0, "float32 int8 int16 int32 bool", 4},
            {"SLICE", 0, everything, 5},
            {"CONCATENATION EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", 0, everything},
            {"REVERSE_V2", 0, "float32 int8 uint8 int16 int32 int64 bool"},
            {"CAST", 0, "float32 int8 int16 int32 uint32 bool"},
            {"QUANTIZE", 0, "float32 int8 uint8 int16 int32"},
            {"DEQUANTIZE", 0, "int8 uint8 int16"},
            {"LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ALL", 0, "bool"},
            {"BROADCAST_TO", 0, "", 5},
            {"RESHAPE SQUEEZE SHAPE BROADCAST_ARGS IF WHILE CALL_ONCE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE "
             "CIRCULAR_BUFFER TFLM_DECODE TFLite_Detection_PostProcess SignalDelay SignalEnergy SignalFftAutoScale "
             "SignalFilterBank SignalFilterBankLog SignalFilterBankSquareRoot SignalFilterBankSpectralSubtraction "
             "SignalFramer SignalIrfft SignalOverlapAdd SignalPCAN SignalRfft SignalStacker SignalWindow"},
        })};
    return target;
}

} // namespace graft::targets
