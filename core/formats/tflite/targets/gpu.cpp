// The accelerator of LiteRT 2, whose source is ml_drift_delegate/tflite/model_builder.cc. `packaging/dev sweep` holds
// this table against the real one. A form that compiles and computes something else counts as refused.

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/file/shape_guesses.h"
#include "core/formats/tflite/targets/target.h"
#include "core/graph/constant.h"
#include "core/graph/lists.h"
#include <cmath>

namespace graft::targets {
namespace {

using Reason = std::string_view;

Reason unless(bool isFine, Reason reason)
{
    return isFine ? "" : reason;
}

/// It stores channels in fours, and a rank-1 tensor as a batch.
bool fillsTexels(const OpUse& use)
{
    return use.rank(0) > 1 && use.shape(0).back() % 4 == 0;
}

Reason binary(const OpUse& use)
{
    if (use.isComputed(0) && use.id(0) == use.id(1))
        return unless(use.node.kind == Kind::Add || use.node.kind == Kind::Mul, "does not take one tensor twice");
    if (use.isComputed(0) && use.isComputed(1))
        return unless((use.rank(0) == 0) == (use.rank(1) == 0), "cannot broadcast a computed scalar");
    const std::size_t slot = use.isComputed(0) ? 1 : 0;
    const Shape constant = use.shape(slot);
    const Shape tensor = use.shape(1 - slot) == Shape{1} && constant.size() == 4 ? Shape(4, 1) : use.shape(1 - slot);
    if (constant.size() > tensor.size())
        return "misreads a constant of a higher rank than its input";
    const bool hasBatch = constant.size() == tensor.size() && constant.size() > 1 && constant.front() > 1;
    return unless(!hasBatch || (constant.size() == 4 && constant.front() == tensor.front()),
                  "misreads a constant that varies along the first axis");
}

Reason power(const OpUse& use)
{
    const auto constant = constantOf(use.graph, use.id(1));
    const auto exponent = constant ? constant->uniform() : std::nullopt;
    if (exponent && *exponent == std::round(*exponent) && *exponent != 3)
        return "is wrong for a negative base";
    return binary(use);
}

Reason prelu(const OpUse& use)
{
    const Shape input = use.shape(0);
    const Shape slopes = withRank(use.shape(1), 4);
    const bool isByChannel = input.size() > 1 && slopes == Shape{1, 1, 1, input.back()};
    const bool isFull = input.size() == 4 && slopes == Shape{1, input[1], input[2], input[3]};
    const bool hasRank = use.rank(1) == 1 || (use.rank(1) > 2 && input.size() == 4);
    return unless(!use.isComputed(1) && hasRank && (isByChannel || isFull),
                  "needs constant slopes, one for each channel or for each element of an image");
}

Reason leakyRelu(const OpUse& use)
{
    const double slope = use.node.attributes.real("alpha");
    return unless(slope >= 0 && slope <= 1, "needs a slope from 0 to 1");
}

Reason convolution(const OpUse& use)
{
    return unless(!use.isComputed(use.node.kind == Kind::TransposeConv ? 3 : 2), "needs a constant bias");
}

Reason fullyConnected(const OpUse& use)
{
    if (use.option("weights_format") != 0 || !use.isComputed(0) || use.dtype(1) == DType::UInt8)
        return "needs a computed input, and signed weights in the plain format";
    if (use.isComputed(2) || (use.isComputed(1) && use.id(2) != noValue))
        return "takes a bias only if it and the weights are constant";
    const bool hasIntegerWeights = !use.isComputed(1) && (use.willBeQuantized || !isFloat(use.dtype(1)));
    if (hasIntegerWeights && use.rank(0) > 2 && use.option("keep_num_dims") == 0 &&
        staticCount(use.shape(0)) != staticCount({use.shape(0).front(), use.shape(0).back()}))
        return "with integer weights, does not join the leading axes of its input";
    return unless(use.rank(0) > 1 && use.rank(1) == 2 && use.shape(0).back() == use.shape(1).back(),
                  "does not flatten its input to rows");
}

Reason matrixProduct(const OpUse& use)
{
    if (!use.isComputed(0))
        return "needs a computed first input";
    if (!use.isComputed(1) && (use.option("adj_x") != 0 || use.option("adj_y") != 0))
        return "transposes only if both inputs are computed";
    const auto batch = [&](std::size_t slot) {
        return Shape{withRank(use.shape(slot), 4)[0], withRank(use.shape(slot), 4)[1]};
    };
    return unless(batch(0) == batch(1) || (!use.isComputed(1) && use.rank(1) == 2), "does not broadcast its batch");
}

Reason stridedSlice(const OpUse& use)
{
    if (use.option("ellipsis_mask") != 0 || use.option("new_axis_mask") != 0 || use.option("shrink_axis_mask") != 0)
        return "takes no mask that adds, drops or skips an axis";
    const Ints steps = intsOf(use.graph, use.id(3)).value_or(Ints{});
    return unless(steps.size() == use.rank(0) && std::ranges::all_of(steps, [](std::int64_t step) { return step > 0; }),
                  "needs a forward stride for each axis");
}

Reason pad(const OpUse& use)
{
    if (use.option("mode") != 0)
        return "only reflects";
    const Shape result = use.result().concreteShape();
    if (use.rank(0) != result.size() || (result.size() != 4 && (result.size() != 3 || result.front() != 1)))
        return "needs rank 4, or rank 3 with a first size of 1";
    const Shape input = use.shape(0);
    // An op that gives one channel may leave copies of it in the other three places.
    const bool padsLoneChannel = input.back() == 1 && result.back() > 1 && use.graph.producer(use.id(0)) != noNode;
    return unless((input.front() > 1 || result.front() == 1) && !padsLoneChannel,
                  "does not pad a batch or channels of size 1");
}

Reason split(const OpUse& use)
{
    return unless(std::ranges::all_of(use.node.outputs, [&](ValueId id) { return use.graph.isUsed(id); }),
                  "crashes if a result is not used");
}

Reason gather(const OpUse& use)
{
    if (use.rank(1) != 1 || use.option("batch_dims") != 0)
        return "needs its indices as one list";
    return unless(use.isComputed(1) || use.shape(1).front() == 1, "does not compile with several constant indices");
}

Reason reverse(const OpUse& use)
{
    const Ints axes = intsOf(use.graph, use.id(1)).value_or(Ints{});
    const bool hasChannels = contains(axes, -1) || contains(axes, std::ssize(use.shape(0)) - 1);
    return unless(use.rank(0) == 1 || !hasChannels || fillsTexels(use), "reverses channels only in multiples of 4");
}

Reason oneHot(const OpUse& use)
{
    const Shape indices = use.shape(0);
    const bool isLast = use.option("axis") == -1 || use.option("axis") == std::ssize(indices);
    return unless(isLast && indices.size() <= 2, "needs indices up to rank 2, and its new axis last");
}

Reason softmax(const OpUse& use)
{
    return unless(use.node.attributes.real("beta") == 1 && use.rank(0) > 1, "needs a beta of 1, and rank 2 at least");
}

Reason cumulativeSum(const OpUse& use)
{
    return unless(use.option("exclusive") == 0 && use.option("reverse") == 0 && use.rank(0) > 1,
                  "only runs forward and inclusive, at rank 2 at least");
}

std::optional<Diagnostic> refusedByGpu(const OpUse& use)
{
    if (auto refusal = refusalOfScales(use))
        return refusal;
    for (const std::size_t slot : tflite::shapingSlots(use.node)) {
        if (use.isComputed(slot))
            return Diagnostic{"dynamic", "has a computed shape, and one such tensor fails the whole model"};
    }
    if ((use.node.kind == Kind::Slice || use.node.op == "TOPK_V2") && dynamicCount(use.input(0).type.shape) > 0 &&
        !use.input(0).shapeIsGuess)
        return Diagnostic{"dynamic",
                          "makes a dynamic tensor of a dynamic size, and one such tensor fails the whole model"};
    for (const auto* tensors : {&use.node.inputs, &use.node.outputs}) {
        for (const ValueId id : *tensors) {
            const Value& value = use.valueOrBlank(id);
            if (value.storage == Storage::Variable)
                return Diagnostic{"state", "has a variable tensor, which the loader refuses"};
            if (tflite::isSparse(value))
                return Diagnostic{"weights", "takes no sparse weights"};
            const bool isUnread = value.isConstant() && use.node.kind == Kind::Tile;
            if (contains(std::array{DType::Int64, DType::Int16}, value.type.dtype) && !isUnread)
                return Diagnostic{"type", fmt::format("takes no {} tensor", nameOf(value.type.dtype))};
        }
    }
    return std::nullopt;
}

} // namespace

const Target& gpu()
{
    constexpr std::string_view numbers = "float32 float16 int8 uint8 int32";
    constexpr std::string_view any = "float32 float16 int8 uint8 int32 bool";
    static const Target target{
        "gpu",
        "the GPU accelerator of LiteRT 2.2.0",
        "float32 float16 int8 uint8",
        4,
        byEachName<KernelSupport>({
            {"CONV_2D DEPTHWISE_CONV_2D", 6, "", 0, convolution},
            {"TRANSPOSE_CONV", 3, "", 0, convolution},
            {"FULLY_CONNECTED", 0, "", 0, fullyConnected},
            {"BATCH_MATMUL", 0, "", 0, matrixProduct},
            {"CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG RELU_N1_TO_1 ROUND SIN SQRT SQUARE MEAN ARG_MAX "
             "SPACE_TO_DEPTH DEPTH_TO_SPACE EMBEDDING_LOOKUP Convolution2DTransposeBias "
             "MaxPoolingWithArgmax2D MaxUnpooling2D Resampler"},
            {"LOGISTIC TANH RELU RELU6 RSQRT AVERAGE_POOL_2D MAX_POOL_2D QUANTIZE", 2},
            {"DEQUANTIZE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", 3},
            {"ABS NEG SIGN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD TILE PACK", 0, numbers},
            {"ADD MUL DIV MAXIMUM MINIMUM FLOOR_MOD GREATER LESS_EQUAL", 0, numbers, 0, binary},
            {"SUB LESS GREATER_EQUAL", 2, numbers, 0, binary},
            {"EQUAL NOT_EQUAL", 2, any, 0, binary},
            {"FLOOR_DIV", 0, "float32 float16 int32", 0, binary},
            {"SQUARED_DIFFERENCE ATAN2", 0, "", 0, binary},
            {"POW", 0, "", 0, power},
            {"LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ANY REDUCE_ALL", 0, "bool"},
            {"ADD_N", 0, "", 0,
             [](const OpUse& use) { return unless(use.node.inputs.size() == 2, "takes two inputs"); }},
            {"UNPACK SPLIT SPLIT_V", 0, "", 0, split},
            {"LEAKY_RELU", 0, "", 0, leakyRelu},
            {"PRELU", 0, "", 0, prelu},
            {"SELECT SELECT_V2", 1, any, 0,
             [](const OpUse& use) { return unless(use.isComputed(0), "needs a computed condition"); }},
            {"SOFTMAX", 0, "", 0, softmax},
            {"CUMSUM", 0, "", 0, cumulativeSum},
            {"RESHAPE SLICE CAST", 0, any},
            {"TRANSPOSE", 0, any, 0, [](const OpUse& use) { return unless(use.rank(0) > 1, "needs rank 2 at least"); }},
            {"CONCATENATION", 6, any, 0,
             [](const OpUse& use) { return unless(use.node.inputs.size() > 1, "needs two inputs at least"); }},
            {"STRIDED_SLICE", 2, any, 0, stridedSlice},
            {"PAD PADV2 MIRROR_PAD", 5, "", 0, pad},
            {"GATHER", 0, any, 0, gather},
            {"REVERSE_V2", 0, any, 0, reverse},
            {"ONE_HOT", 0, "", 0, oneHot},
            {"TOPK_V2", 1, "", 0,
             [](const OpUse& use) { return unless(fillsTexels(use), "needs a last size that 4 divides"); }},
            {"DYNAMIC_UPDATE_SLICE", 0, "", 0,
             [](const OpUse& use) { return unless(use.isComputed(2), "needs computed indices"); }},
        }),
        refusedByGpu};
    return target;
}

} // namespace graft::targets
