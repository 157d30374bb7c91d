// The facts are those of micro_mutable_op_resolver.h and the reference kernels. It does not look at op versions.
// `packaging/dev sweep` holds this table against the real one.

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/shape_guesses.h"
#include "core/formats/tflite/file/stored_shapes.h"
#include "core/formats/tflite/micro/memory.h"
#include "core/formats/tflite/ops/inference/graph_shapes.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"

namespace graft::targets {

namespace {

std::string_view needsInt32Indices(const OpUse& use)
{
    return use.dtype(1) == DType::Int32 ? "" : "needs its second input in int32";
}

std::string_view givesInt32(const OpUse& use)
{
    return use.result().type.dtype == DType::Int32 ? "" : "gives only int32";
}

std::string_view slicesEachAxis(const OpUse& use)
{
    const bool isPlain = use.option("ellipsis_mask") == 0 && use.option("new_axis_mask") == 0 &&
                         use.shape(1) == Shape{std::ssize(use.shape(0))};
    return isPlain ? needsInt32Indices(use) : "needs one entry for each axis, and adds none";
}

std::string_view joinsFew(const OpUse& use)
{
    const auto isAlike = [&](ValueId id) { return sameEncoding(use.valueOrBlank(id), use.result()); };
    if (!std::ranges::all_of(use.node.inputs, isAlike))
        return "needs one scale throughout";
    return use.node.inputs.size() <= 10 ? "" : "takes ten inputs at most";
}

constexpr std::string_view castTypes = "float32 int8 int16 int32 uint32 bool";

std::string_view castsToKnown(const OpUse& use)
{
    return contains(wordsOf(castTypes), nameOf(use.result().type.dtype)) ? "" : "does not give this type";
}

std::string_view quantizesBetween(const OpUse& use)
{
    const std::array types{use.dtype(0), use.result().type.dtype};
    return !contains(types, DType::UInt8) || contains(types, DType::Int8) ? "" : "converts uint8 only to and from int8";
}

std::string_view hasOneScale(const OpUse& use)
{
    return use.input(0).quantization.isPerAxis() ? "takes one scale" : "";
}

std::string_view hasRoomForDetections(const OpUse& use)
{
    return use.result().type.rank() == 3 ? "" : "needs the shapes of its results in the file";
}

std::optional<Diagnostic> refusedByMicro(const OpUse& use)
{
    const auto isOf = [&](auto kind) {
        return std::ranges::any_of(use.node.inputs, [&](ValueId id) { return kind(use.valueOrBlank(id)); });
    };
    if (isOf(tflite::isSparse))
        return Diagnostic{"weights", "takes no sparse weights"};
    // The other kernels read their sizes once, before anything has run.
    static const auto readsLate = wordsOf("RESHAPE SLICE TRANSPOSE_CONV SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND");
    for (const std::size_t slot : tflite::shapingSlots(use.node)) {
        if (use.isComputed(slot) && !contains(readsLate, use.node.op))
            return Diagnostic{"dynamic", "needs constant sizes"};
    }
    if (!use.node.outputs.empty() && use.graph.has(use.node.outputs.front()) &&
        isHybrid(use.graph, use.graph.producer(use.node.outputs.front())))
        return Diagnostic{"type", "does not mix floats with integer weights"};
    return std::nullopt;
}

/// It never resizes a tensor, so each op must give the shape that the file stores, where its inputs do.
Diagnostics wrongStoredShapes(const Graph& graph)
{
    Diagnostics wrong;
    tflite::GraphShapes known(graph);
    for (const ValueId input : graph.inputs())
        known.setShape(input, graph.value(input).concreteShape());
    for (const NodeId id : graph.order()) {
        bool isInferred = false;
        try {
            isInferred = known.infer(graph.node(id));
        } catch (const Error& error) {
            warn(wrong, "dynamic", "cannot run on the shapes in the file: {}", error.what()).node = id;
        }
        for (const ValueId output : graph.node(id).outputs) {
            const Shape stored = graph.has(output) ? graph.value(output).concreteShape() : Shape{};
            const auto real = isInferred ? known.of(output).shape : std::nullopt;
            if (real && elementCount(*real) == elementCount(stored))
                continue;
            if (real)
                warn(wrong, "dynamic", "gives {} where the file stores {}, and nothing is resized", shapeText(*real),
                     shapeText(stored))
                    .node = id;
            known.setShape(output, stored);
        }
    }
    return wrong;
}

Diagnostics refusedInContext(const Model& model, std::size_t index)
{
    const Graph& graph = model.graph(index);
    Diagnostics refused = wrongStoredShapes(graph.isEdited() ? tflite::withCurrentStoredShapes(graph) : graph);
    // Its planner gives no place to scratch space that the main graph does not reach, and then writes through null.
    for (const NodeId id : index == 0 || isCalled(model, index) ? std::vector<NodeId>() : graph.order()) {
        if (graft::micro::needsScratch(graph, id))
            warn(refused, "signature", "crashes the loader in any signature but the first").node = id;
    }
    return refused;
}

} // namespace

const Target& micro()
{
    constexpr std::string_view bytes = "float32 int8";
    constexpr std::string_view words = "float32 int8 int16";
    constexpr std::string_view numbers = "float32 int8 int16 int32";
    static const Target target{
        "micro",
        "LiteRT for Microcontrollers of 20 August 2026 (commit 90b983c)",
        "",
        6,
        byEachName<KernelSupport>({
            {"CEIL FLOOR ROUND EXP LOG SIN COS SQRT SQUARE NEG FLOOR_DIV FLOOR_MOD L2_POOL_2D", 0, "float32"},
            {"ADD_N CUMSUM DEPTH_TO_SPACE SPACE_TO_DEPTH ELU EMBEDDING_LOOKUP HARD_SWISH LOG_SOFTMAX MIRROR_PAD "
             "REDUCE_MAX REDUCE_MIN RESIZE_BILINEAR RSQRT SVDF",
             0, bytes},
            {"ARG_MAX ARG_MIN", 0, bytes, 0, givesInt32},
            {"GATHER GATHER_ND", 0, bytes, 0, needsInt32Indices},
            {"BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND L2_NORMALIZATION PRELU", 0, bytes, 4},
            {"ABS AVERAGE_POOL_2D MAX_POOL_2D BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED "
             "UNIDIRECTIONAL_SEQUENCE_LSTM RELU RELU6 LEAKY_RELU LOGISTIC TANH SOFTMAX MEAN SUM EXPAND_DIMS "
             "RESIZE_NEAREST_NEIGHBOR SELECT_V2",
             0, words},
            {"TRANSPOSE", 0, words, 5},
            {"ADD SUB MUL SQUARED_DIFFERENCE SPLIT SPLIT_V UNPACK FILL DYNAMIC_UPDATE_SLICE", 0, numbers},
            {"PAD PADV2", 0, numbers, 5, needsInt32Indices},
            {"DIV", 0, "float32 int8 int32"},
            {"MAXIMUM MINIMUM PACK", 0, "float32 int8 int16 int32 int64"},
            {"ZEROS_LIKE", 0, "float32 int8 int32 int64"},
            {"STRIDED_SLICE", 0, "float32 int8 int16 int32 bool", 4, slicesEachAxis},
            {"SLICE", 0, "float32 int8 int16 int32 bool", 5},
            {"CONCATENATION", 0, "float32 int8 int16 int32 int64 bool", 0, joinsFew},
            {"EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", 0, "float32 int8 int32 int64 bool"},
            {"REVERSE_V2", 0, "float32 int8 uint8 int16 int32 int64 bool"},
            {"CAST", 0, castTypes, 0, castsToKnown},
            {"QUANTIZE", 0, "float32 int8 uint8 int16 int32", 0, quantizesBetween},
            {"DEQUANTIZE", 0, "int8 uint8 int16", 0, hasOneScale},
            {"LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ALL", 0, "bool"},
            {"TFLite_Detection_PostProcess", 0, "float32", 0, hasRoomForDetections},
            {"BROADCAST_TO", 0, "", 5},
            {"RESHAPE SQUEEZE SHAPE BROADCAST_ARGS IF WHILE CALL_ONCE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE "
             "CIRCULAR_BUFFER TFLM_DECODE SignalDelay SignalEnergy SignalFftAutoScale "
             "SignalFilterBank SignalFilterBankLog SignalFilterBankSquareRoot SignalFilterBankSpectralSubtraction "
             "SignalFramer SignalIrfft SignalOverlapAdd SignalPCAN SignalRfft SignalStacker SignalWindow"},
        }),
        refusedByMicro,
        refusedInContext};
    return target;
}

} // namespace graft::targets
