// Element-wise ops, activations and reductions.

#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/tflite/file/extras.h"
#include "core/graph/lists.h"

#include <cmath>

namespace graft::graphdef {
namespace {

Tensors direct(const Source& source)
{
    return {source.draft.op(source.target, source.inputs)};
}

bool holdsInfinity(const Draft& draft, ValueId id)
{
    const auto numbers = draft.type(id).dtype == DType::Float32 ? draft.constant(id) : std::nullopt;
    return numbers && std::ranges::any_of(numbers->reals(), [](float number) { return std::isinf(number); });
}

Tensors comparison(const Source& source)
{
    Draft& draft = source.draft;
    Tensors operands = source.inputs;
    // LiteRT's arithmetic may give the largest float for infinity, so a test for infinity must take either.
    if (std::ranges::any_of(operands, [&](ValueId id) { return holdsInfinity(draft, id); })) {
        constexpr float largest = std::numeric_limits<float>::max();
        for (ValueId& operand : operands)
            operand =
                draft.op("MAXIMUM", {draft.scalar(-largest), draft.op("MINIMUM", {draft.scalar(largest), operand})});
    }
    // The kernels take narrow integers for quantized ones, and abort or go wrong without a scale.
    for (ValueId& operand : operands) {
        if (contains(std::array{DType::Int8, DType::UInt8, DType::Int16}, draft.type(operand).dtype))
            operand = draft.cast(operand, DType::Int32);
    }
    return {draft.op(source.target, operands, {}, DType::Bool)};
}

Tensors selection(const Source& source)
{
    return {source.draft.op(source.target, source.inputs, {}, source.draft.type(source.input(1)).dtype)};
}

Tensors sum(const Source& source)
{
    return source.inputs.size() == 1 ? source.inputs : direct(source);
}

Tensors leakyRelu(const Source& source)
{
    return {source.draft.op("LEAKY_RELU", {source.input(0)}, {{"alpha", source.node.attributes.real("alpha", 0.2F)}})};
}

/// max(x, 0) + log(1 + t) with t = exp(-|x|), which does not overflow. A small t is lost in the sum with 1, and there
/// t - t²/2 takes over. It is never too large, and neither is the logarithm once its rounding error is taken off.
Tensors softplus(const Source& source)
{
    Draft& draft = source.draft;
    const ValueId decay = draft.op("EXP", {draft.op("NEG", {draft.op("ABS", {source.input(0)})})});
    const ValueId logarithm =
        draft.op("SUB", {draft.op("LOG", {draft.op("ADD", {decay, draft.scalar(1)})}), draft.scalar(0x1p-24F)});
    const ValueId series =
        draft.op("MUL", {decay, draft.op("ADD", {draft.op("MUL", {decay, draft.scalar(-0.5F)}), draft.scalar(1)})});
    const ValueId rest = draft.op("MAXIMUM", {logarithm, series});
    return {draft.op("ADD", {draft.op("RELU", {source.input(0)}), rest})};
}

Tensors softsign(const Source& source)
{
    Draft& draft = source.draft;
    const ValueId magnitude = draft.op("ABS", {source.input(0)});
    return {draft.op("DIV", {source.input(0), draft.op("ADD", {magnitude, draft.scalar(1)})})};
}

/// ELU is right but for its two slopes.
Tensors selu(const Source& source)
{
    constexpr double scale = 1.0507009873554805;
    constexpr double alpha = 1.6732632423543772;
    Draft& draft = source.draft;
    const ValueId bent = draft.op("LEAKY_RELU", {draft.op("ELU", {source.input(0)})}, {{"alpha", alpha}});
    return {draft.op("MUL", {bent, draft.scalar(scale)})};
}

Tensors clip(const Source& source)
{
    return {
        source.draft.op("MAXIMUM", {source.draft.op("MINIMUM", {source.input(0), source.input(2)}), source.input(1)})};
}

Tensors reciprocal(const Source& source)
{
    return {source.draft.op("DIV", {source.draft.scalar(1), source.input(0)})};
}

Tensors softmax(const Source& source)
{
    return {source.draft.op("SOFTMAX", {source.input(0)}, {{"beta", 1.0}})};
}

Tensors alongAxes(const Source& source)
{
    return {source.draft.op(source.target, {source.input(0), source.indices(1)},
                            source.copied("keep_dims exclusive reverse"))};
}

Tensors argExtreme(const Source& source)
{
    const DType dtype = source.dtype("output_type", DType::Int64);
    if (dtype != DType::Int32 && dtype != DType::Int64)
        fail("{} gives no {}", source.target, nameOf(dtype));
    const Attributes options{{"output_type", tflite::enumerator("TensorType", tflite::tensorTypeOf(dtype))}};
    return {source.draft.op(source.target, {source.input(0), source.indices(1)}, options, dtype)};
}

Tensors topK(const Source& source)
{
    Tensors results = source.draft.ops("TOPK_V2", {source.input(0), source.indices(1)}, {},
                                       {source.draft.type(source.input(0)).dtype, DType::Int32});
    results[1] = source.draft.cast(results[1], source.dtype("index_type", DType::Int32));
    return results;
}

Tensors castTo(const Source& source)
{
    return {source.draft.cast(source.input(0), source.dtype("DstT", DType::Unknown))};
}

} // namespace

std::vector<Translation> arithmeticTranslations()
{
    return {
        {"Relu=RELU Relu6=RELU6 Sigmoid=LOGISTIC Tanh=TANH Elu=ELU LogSoftmax=LOG_SOFTMAX Exp=EXP Log=LOG Sqrt=SQRT "
         "Rsqrt=RSQRT Square=SQUARE Sin=SIN Cos=COS Round=ROUND Rint=ROUND Floor=FLOOR Ceil=CEIL",
         direct},
        {"Add=ADD AddV2=ADD Sub=SUB Mul=MUL RealDiv=DIV Div=DIV Minimum=MINIMUM Maximum=MAXIMUM Pow=POW "
         "SquaredDifference=SQUARED_DIFFERENCE FloorDiv=FLOOR_DIV FloorMod=FLOOR_MOD Abs=ABS Neg=NEG Sign=SIGN",
         direct, Takes::Numbers},
        {"Less=LESS LessEqual=LESS_EQUAL Greater=GREATER GreaterEqual=GREATER_EQUAL", comparison, Takes::Numbers},
        {"Equal=EQUAL NotEqual=NOT_EQUAL LogicalAnd=LOGICAL_AND LogicalOr=LOGICAL_OR LogicalNot=LOGICAL_NOT",
         comparison, Takes::Anything},
        {"Select=SELECT SelectV2=SELECT_V2", selection, Takes::Anything},
        {"AddN=ADD_N", sum, Takes::Numbers},
        {"LeakyRelu", leakyRelu},
        {"Softplus", softplus},
        {"Softsign", softsign},
        {"Selu", selu},
        {"ClipByValue", clip, Takes::Numbers},
        {"Reciprocal", reciprocal},
        {"Softmax", softmax},
        {"Sum=SUM Mean=MEAN Prod=REDUCE_PROD Max=REDUCE_MAX Min=REDUCE_MIN Cumsum=CUMSUM", alongAxes, Takes::Numbers},
        {"Any=REDUCE_ANY All=REDUCE_ALL", alongAxes, Takes::Anything},
        {"ArgMax=ARG_MAX ArgMin=ARG_MIN", argExtreme, Takes::Anything},
        {"TopKV2", topK, Takes::Numbers},
        {"Cast", castTo, Takes::Anything},
    };
}

} // namespace graft::graphdef
