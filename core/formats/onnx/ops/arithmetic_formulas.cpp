// Element-wise ops and reductions.

#include "core/formats/onnx/file/messages.h"
#include "core/formats/onnx/ops/formulas.h"
#include "core/graph/lists.h"

namespace graft::onnx {
namespace {

Results likeInput(const Use& use)
{
    return {{use.input(0).dtype, use.input(0).shape}};
}

std::int64_t equalityOf(std::int64_t first, std::int64_t second)
{
    if (Symbols::isNumber(first) && Symbols::isNumber(second))
        return first == second ? 1 : 0;
    if (first == Symbols::unknown || second == Symbols::unknown)
        return Symbols::unknown;
    const auto isNegative = [](std::int64_t number) { return Symbols::isNumber(number) && number < 0; };
    return first == second ? 1 : (isNegative(first) || isNegative(second) ? 0 : Symbols::unknown);
}

std::int64_t combined(const Use& use, const Ints& operands)
{
    Symbols& symbols = use.analysis.symbols();
    const std::string& op = use.node.op;
    if (op == "Where" && operands.size() == 3)
        return Symbols::isNumber(operands[0]) ? operands[operands[0] != 0 ? 1 : 2] : Symbols::unknown;
    if (operands.size() != 2)
        return Symbols::unknown;
    const auto [first, second] = std::pair(operands[0], operands[1]);
    if (op == "Add" || op == "Sub")
        return symbols.sum(first, op == "Add" ? second : symbols.product(second, -1));
    if (op == "Mul" || op == "Equal")
        return op == "Mul" ? symbols.product(first, second) : equalityOf(first, second);
    if (op == "Div")
        return first >= 0 && second > 0 ? first / second : symbols.exactQuotient(first, second);
    return op == "Mod" && first >= 0 && second > 0 ? first % second : Symbols::unknown;
}

Results broadcasting(const Use& use)
{
    static const auto comparisons = wordsOf("Equal Less LessOrEqual Greater GreaterOrEqual");
    Known result{contains(comparisons, use.node.op) ? DType::Bool : use.input(use.node.op == "Where" ? 1 : 0).dtype,
                 Ints{}};
    bool hasNumbers = true;
    for (std::size_t slot = 0; slot < use.node.inputs.size(); ++slot) {
        if (!use.input(slot).shape)
            return {{result.dtype}};
        result.shape = broadcastShapes(use.analysis.symbols(), *result.shape, use.shape(slot));
        hasNumbers = hasNumbers && use.input(slot).numbers;
    }
    const std::int64_t count = hasNumbers ? elementCount(*result.shape).value_or(0) : 0;
    for (std::size_t index = 0; std::cmp_less(index, count); ++index) {
        Ints operands;
        for (std::size_t slot = 0; slot < use.node.inputs.size(); ++slot)
            operands.push_back(use.numbers(slot).at(index % use.numbers(slot).size()));
        (result.numbers ? *result.numbers : result.numbers.emplace()).push_back(combined(use, operands));
    }
    return {result};
}

Results castTo(const Use& use, DType dtype)
{
    return {{dtype, use.input(0).shape, dtype == DType::Bool ? std::nullopt : use.input(0).numbers}};
}

Ints reducedShape(const Ints& shape, const Ints& axes, bool keepsThem)
{
    Ints rest;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const bool isReduced = contains(axes, static_cast<std::int64_t>(axis));
        if (!isReduced || keepsThem)
            rest.push_back(isReduced ? 1 : shape[axis]);
    }
    return rest;
}

Results reduction(const Use& use)
{
    Known result{use.input(0).dtype, reducedShape(use.shape(0), use.reducedAxes(), use.integer("keepdims", 1) != 0)};
    if (use.node.op == "ReduceProd" && use.input(0).numbers)
        result.numbers = Ints{use.analysis.symbols().product(use.numbers(0))};
    return {result};
}

Results argExtreme(const Use& use)
{
    return {{DType::Int64,
             reducedShape(use.shape(0), {static_cast<std::int64_t>(use.axis(0))}, use.integer("keepdims", 1) != 0)}};
}

Results topK(const Use& use)
{
    Ints shape = use.shape(0);
    shape[use.axis(-1)] = use.has(1) && use.numbers(1).size() == 1 ? use.numbers(1).front() : use.integer("k", -1);
    return {{use.input(0).dtype, shape}, {DType::Int64, shape}};
}

Results layerNorm(const Use& use)
{
    Ints statistics = use.shape(0);
    std::fill(statistics.begin() + static_cast<std::ptrdiff_t>(use.axis(-1)), statistics.end(), 1);
    const DType stashed = dtypeOf(use.integer("stash_type", 1));
    return {likeInput(use).front(), {stashed, statistics}, {stashed, statistics}};
}

} // namespace

std::vector<Formula> arithmeticFormulas()
{
    constexpr bool ownType = false;
    return {
        {"Relu Clip HardSwish PRelu Sigmoid Tanh LeakyRelu Elu Selu Celu Gelu HardSigmoid Softplus Softsign Mish Swish "
         "ThresholdedRelu "
         "Shrink Softmax LogSoftmax Hardmax CumSum CumProd BatchNormalization InstanceNormalization GroupNormalization "
         "RMSNormalization "
         "LRN LpNormalization MeanVarianceNormalization Abs Neg Exp Log Sqrt Reciprocal Erf Sign Not Sin Cos Tan Asin "
         "Acos Atan Sinh "
         "Cosh Asinh Acosh Atanh BitwiseNot Round Floor Ceil Trilu Scatter ScatterElements ScatterND ReverseSequence "
         "RotaryEmbedding",
         likeInput},
        {"Identity", [](const Use& use) { return Results{use.input(0)}; }},
        {"Dropout",
         [](const Use& use) {
             return Results{likeInput(use).front(),
                            {use.opset < 10 ? use.input(0).dtype : DType::Bool, use.input(0).shape}};
         }},
        {"IsNaN IsInf", [](const Use& use) { return castTo(use, DType::Bool); }},
        {"Cast", [](const Use& use) { return castTo(use, dtypeOf(use.integer("to"))); }},
        {"CastLike", [](const Use& use) { return castTo(use, use.input(1).dtype); }},
        {"RandomNormalLike RandomUniformLike",
         [](const Use& use) {
             return Results{{dtypeOf(use.integer("dtype", codeOf(use.input(0).dtype))), use.input(0).shape}};
         }},
        {"QuantizeLinear",
         [](const Use& use) {
             return Results{
                 {use.has(2) ? use.input(2).dtype : dtypeOf(use.integer("output_dtype", codeOf(DType::UInt8))),
                  use.input(0).shape}};
         }},
        {"DequantizeLinear",
         [](const Use& use) {
             return Results{{dtypeOf(use.integer("output_dtype", codeOf(use.input(1).dtype))), use.input(0).shape}};
         }},
        {"DynamicQuantizeLinear",
         [](const Use& use) {
             return Results{{DType::UInt8, use.input(0).shape}, {DType::Float32, Ints{}}, {DType::UInt8, Ints{}}};
         }},
        {"Add Sub Mul Div Min Max Pow Mod Sum Mean Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor BitShift "
         "BitwiseAnd BitwiseOr BitwiseXor Where",
         broadcasting},
        {"ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum "
         "ReduceLogSumExp",
         reduction},
        {"ArgMax ArgMin", argExtreme, ownType},
        {"TopK", topK, ownType},
        {"LayerNormalization", layerNorm, ownType},
    };
}

} // namespace graft::onnx
