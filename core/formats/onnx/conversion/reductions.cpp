// Reductions, normalizations, and other ops along an axis.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/graph/permutation.h"

namespace graft::onnx {
namespace {

constexpr std::string_view inverseDeviation = "RSQRT(ADD(MEAN(SQUARED_DIFFERENCE(a, MEAN(a))), epsilon))";

Ints axesFrom(std::size_t first, std::size_t rank)
{
    const Ints all = identityPermutation(rank);
    return {all.begin() + static_cast<std::ptrdiff_t>(std::min(first, rank)), all.end()};
}

Ints oneAxis(std::size_t axis)
{
    return {static_cast<std::int64_t>(axis)};
}

Tensors reduced(const Source& source)
{
    std::string_view form = source.translation.form;
    if (source.input(0).dtype == DType::Bool)
        form = source.node.op == "ReduceMax" ? "REDUCE_ANY(a)" : "REDUCE_ALL(a)";
    return {Spelling(source).over(source.reducedAxes(), source.integer("keepdims", 1) != 0)(form)};
}

Tensors logSumExp(const Source& source)
{
    const Ints axes = source.reducedAxes();
    const ValueId result = Spelling(source).over(axes)("ADD(LOG(SUM(EXP(SUB(a, REDUCE_MAX(a))))), REDUCE_MAX(a))");
    return {source.integer("keepdims", 1) != 0 ? result : withoutAxes(source.draft, result, axes)};
}

Tensors pooledWhole(const Source& source)
{
    return {Spelling(source).over(axesFrom(2, source.rank()))(source.translation.form)};
}

ValueId extremeIndex(Draft& draft, std::string_view op, ValueId id, std::size_t axis)
{
    return draft.op(op, {id, draft.ints(oneAxis(axis))}, {{"output_type", tflite::enumerator("TensorType", "INT32")}},
                    DType::Int32);
}

Tensors indexOfExtreme(const Source& source)
{
    Draft& draft = source.draft;
    const std::size_t axis = source.axis(0);
    const bool takesLast = source.integer("select_last_index") != 0;
    const ValueId input =
        takesLast ? draft.op("REVERSE_V2", {source.tensor(), draft.ints(oneAxis(axis))}) : source.tensor();
    ValueId index = extremeIndex(draft, source.translation.form, input, axis);
    if (takesLast) {
        const ValueId last = settled(draft, draft.op("SUB", {sizesOf(draft, input, axis), draft.ints({1})}));
        index = draft.op("SUB", {draft.reshaped(last, {}), index});
    }
    return {source.integer("keepdims", 1) != 0 ? withAxes(draft, index, oneAxis(axis)) : index};
}

Tensors largestOrSmallest(const Source& source)
{
    Draft& draft = source.draft;
    const bool wantsSmallest = source.integer("largest", 1) == 0;
    if (wantsSmallest && source.input(0).dtype != DType::Float32)
        fail("TFLite finds only the largest integers");
    const Ints order = movingLast(source.axis(-1), source.rank());
    const auto moved = [&](ValueId id, const Ints& permutation) {
        return isIdentity(permutation) ? id : draft.transposed(id, permutation);
    };
    const auto flipped = [&](ValueId id) { return wantsSmallest ? draft.op("NEG", {id}) : id; };
    const ValueId count = source.has(1) ? draft.reshaped(source.indices(1), {})
                                        : scalarOf(draft, DType::Int32, static_cast<double>(source.integer("k")));
    const Tensors found = draft.ops("TOPK_V2", {flipped(moved(source.tensor(), order)), count}, {},
                                    {source.input(0).dtype, DType::Int32});
    return {moved(flipped(found[0]), inverse(order)), moved(found[1], inverse(order))};
}

Tensors runningSum(const Source& source)
{
    const Attributes options{{"exclusive", source.integer("exclusive") != 0},
                             {"reverse", source.integer("reverse") != 0}};
    return {source.draft.op("CUMSUM", {source.tensor(), source.draft.reshaped(source.indices(1), {})}, options)};
}

Tensors overClasses(const Source& source)
{
    Draft& draft = source.draft;
    const auto run = [&](ValueId rows) {
        const std::size_t last = shapeOf(draft, rows).size() - 1;
        if (source.node.op != "Hardmax")
            return source.node.op == "Softmax" ? draft.op("SOFTMAX", {rows}, {{"beta", 1.0}})
                                               : draft.op("LOG_SOFTMAX", {rows});
        return draft.op(
            "ONE_HOT",
            {extremeIndex(draft, "ARG_MAX", rows, last), sizesOf(draft, rows, last), draft.scalar(1), draft.scalar(0)},
            {{"axis", std::int64_t{-1}}}, DType::Float32);
    };
    const std::size_t axis = source.axis(source.opset < 13 ? 1 : -1);
    if (source.opset >= 13 || axis + 1 == source.rank())
        return {withAxisLast(draft, source.tensor(), axis, run)};
    // Until opset 13, all axes from that one on were taken together.
    const ValueId rows = reshapedTo(draft, source.tensor(),
                                    joinedLists(draft, {sizesOf(draft, source.tensor(), 0, axis), draft.ints({-1})}));
    return {reshapedTo(draft, run(rows), sizesOf(draft, source.tensor(), 0, source.rank()))};
}

Tensors layerNormalization(const Source& source)
{
    Spelling spell(source);
    spell.over(axesFrom(source.axis(-1), source.rank())).with("r", spell(inverseDeviation));
    return {spell(source.has(2) ? "ADD(MUL(MUL(SUB(a, MEAN(a)), r), b), c)" : "MUL(MUL(SUB(a, MEAN(a)), r), b)"),
            spell("MEAN(a)"), spell("r")};
}

Tensors rootMeanSquareNormalization(const Source& source)
{
    return {Spelling(source).over(axesFrom(source.axis(-1), source.rank()))(
        "MUL(MUL(a, RSQRT(ADD(MEAN(SQUARE(a)), epsilon))), b)")};
}

ValueId standardized(const Source& source, ValueId id)
{
    Spelling spell(source);
    spell.with("a", id).over(axesFrom(2, shapeOf(source.draft, id).size())).with("r", spell(inverseDeviation));
    return spell("MUL(SUB(a, MEAN(a)), r)");
}

ValueId scaledByChannel(const Source& source, ValueId id, ValueId scale, ValueId shift)
{
    Draft& draft = source.draft;
    const std::size_t rank = std::max<std::size_t>(shapeOf(draft, id).size(), 2);
    return draft.op("ADD", {draft.op("MUL", {id, alongAxis(draft, scale, 1, rank)}), alongAxis(draft, shift, 1, rank)});
}

Tensors instanceNormalization(const Source& source)
{
    return {scaledByChannel(source, standardized(source, source.tensor()), source.tensor(1), source.tensor(2))};
}

Tensors groupNormalization(const Source& source)
{
    Draft& draft = source.draft;
    const auto scaled = [&](ValueId id) { return scaledByChannel(source, id, source.tensor(1), source.tensor(2)); };
    const ValueId sizes = sizesOf(draft, source.tensor(), 0, source.shape(0, 2).size());
    const ValueId groups =
        standardized(source, reshapedTo(draft, source.tensor(),
                                        joinedLists(draft, {sizesOf(draft, source.tensor(), 0),
                                                            draft.ints({source.integer("num_groups"), -1})})));
    // Until opset 21, it had a scale for each group rather than each channel.
    return {source.opset < 21 ? reshapedTo(draft, scaled(groups), sizes) : scaled(reshapedTo(draft, groups, sizes))};
}

Tensors batchNormalization(const Source& source)
{
    if (source.integer("spatial", 1) != 1 || source.node.outputs.size() > 1)
        fail("it is in training mode, or has statistics for each position");
    Spelling spell(source);
    spell.with("s", spell("DIV(b, SQRT(ADD(e, epsilon)))"));
    return {scaledByChannel(source, source.tensor(), spell("s"), spell("SUB(c, MUL(d, s))"))};
}

Tensors meanVarianceNormalization(const Source& source)
{
    const Ints axes = source.node.attributes.ints("axes");
    return {Spelling(source).over(axes.empty() ? Ints{0, 2, 3} : axes)(
        "DIV(SUB(a, MEAN(a)), ADD(SQRT(MEAN(SQUARED_DIFFERENCE(a, MEAN(a)))), 1e-9))")};
}

Tensors unitLength(const Source& source)
{
    // Zeros stay zeros.
    return {Spelling(source).over(oneAxis(source.axis(-1)))(source.integer("p", 2) == 1
                                                                ? "DIV(a, MAXIMUM(SUM(ABS(a)), 1e-37))"
                                                                : "DIV(a, MAXIMUM(SQRT(SUM(SQUARE(a))), 1e-37))")};
}

Tensors responseNormalization(const Source& source)
{
    const Attributes& settings = source.node.attributes;
    const std::int64_t size = source.integer("size");
    if (size % 2 != 1 || source.rank() != 4)
        fail("TFLite normalizes only images, over an odd number of channels");
    const Attributes options{{"radius", size / 2},
                             {"bias", settings.real("bias", 1)},
                             {"alpha", settings.real("alpha", 1e-4) / static_cast<double>(size)},
                             {"beta", settings.real("beta", 0.75)}};
    return {withAxisLast(source.draft, source.tensor(), 1, [&](ValueId image) {
        return source.draft.op("LOCAL_RESPONSE_NORMALIZATION", {image}, options);
    })};
}

} // namespace

std::vector<Translation> reductionTranslations()
{
    using enum Takes;
    const Attributes epsilon{{"epsilon", 1e-5}};
    return {
        {"ReduceSum", reduced, "SUM(a)", Numbers},
        {"ReduceProd", reduced, "REDUCE_PROD(a)", Numbers},
        {"ReduceMax", reduced, "REDUCE_MAX(a)", Anything},
        {"ReduceMin", reduced, "REDUCE_MIN(a)", Anything},
        {"ReduceMean", reduced, "MEAN(a)"},
        {"ReduceL1", reduced, "SUM(ABS(a))"},
        {"ReduceL2", reduced, "SQRT(SUM(SQUARE(a)))"},
        {"ReduceSumSquare", reduced, "SUM(SQUARE(a))"},
        {"ReduceLogSum", reduced, "LOG(SUM(a))"},
        {"ReduceLogSumExp", logSumExp},
        {"GlobalAveragePool", pooledWhole, "MEAN(a)"},
        {"GlobalMaxPool", pooledWhole, "REDUCE_MAX(a)"},
        {"ArgMax", indexOfExtreme, "ARG_MAX", Numbers},
        {"ArgMin", indexOfExtreme, "ARG_MIN", Numbers},
        {"TopK", largestOrSmallest, "", Numbers},
        {"CumSum", runningSum, "", Numbers},
        {"Softmax LogSoftmax Hardmax", overClasses},
        {"LayerNormalization", layerNormalization, "", Floats, epsilon},
        {"RMSNormalization", rootMeanSquareNormalization, "", Floats, epsilon},
        {"InstanceNormalization", instanceNormalization, "", Floats, epsilon},
        {"GroupNormalization", groupNormalization, "", Floats, epsilon},
        {"BatchNormalization", batchNormalization, "", Floats, epsilon},
        {"MeanVarianceNormalization", meanVarianceNormalization},
        {"LpNormalization", unitLength},
        {"LRN", responseNormalization},
    };
}

} // namespace graft::onnx
