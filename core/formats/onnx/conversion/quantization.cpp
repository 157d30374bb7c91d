// QuantizeLinear and DequantizeLinear. ONNX keeps scales in those ops, and TFLite in the tensors between them.

#include "core/formats/onnx/conversion/spelling.h"
#include "core/formats/onnx/ops/op_table.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"

#include <cmath>

namespace graft::onnx {
namespace {

/// Empty unless the scales and zero points are constants that TFLite allows.
std::optional<Quantization> scalesOf(const Graph& graph, const Node& node)
{
    const auto scales = constantOf(graph, inputAt(node, 1));
    const auto zeros = constantOf(graph, inputAt(node, 2));
    if (!scales || scales->size() == 0 || (inputAt(node, 2) != noValue && (!zeros || zeros->size() != scales->size())))
        return std::nullopt;
    if (zeros && isFloat(zeros->value().type.dtype))
        return std::nullopt;
    Quantization found{scales->reals(), Ints(scales->size())};
    for (std::size_t index = 0; zeros && index < zeros->size(); ++index)
        found.zeroPoints[index] = static_cast<std::int64_t>(zeros->stored(index));
    const bool areUsable =
        std::ranges::all_of(found.scales, [](float scale) { return std::isnormal(scale) && scale > 0; });
    return areUsable ? std::optional(found) : std::nullopt;
}

/// With `b` and `c` as floats that broadcast along the node's axis.
Spelling spellingWithScales(const Source& source)
{
    Draft& draft = source.draft;
    if (source.integer("block_size") != 0 || source.input(1).dtype != DType::Float32)
        fail("its scales are in blocks, or are not float32");
    const auto spread = [&](ValueId list) {
        return elementCount(shapeOf(draft, list)) == 1 ? draft.reshaped(list, {})
                                                       : alongAxis(draft, list, source.axis(1), source.rank());
    };
    Spelling spell(source);
    spell.with("a", draft.cast(source.tensor(), DType::Float32)).with("b", spread(source.tensor(1)));
    spell.with("c", source.has(2) ? spread(draft.cast(source.tensor(2), DType::Float32)) : draft.scalar(0));
    return spell;
}

bool isByte(DType dtype)
{
    return dtype == DType::Int8 || dtype == DType::UInt8;
}

ValueId dequantizedWeights(const Source& source, const Constant& weights, Quantization scales)
{
    Value stored = weights.value();
    scales.axis = scales.isPerAxis() ? static_cast<std::int64_t>(source.axis(1)) : 0;
    if (scales.isPerAxis() && std::ssize(scales.scales) != weights.shape()[source.axis(1)])
        fail("its scales do not fit its input");
    stored.quantization = std::move(scales);
    if (isByte(stored.type.dtype))
        return source.draft.dequantized(std::move(stored));
    return source.draft.add(
        floatConstant("", weights.shape(), Constant::of(std::make_shared<const Value>(stored)).value().reals()));
}

} // namespace

Tensors translateQuantize(const Source& source)
{
    Draft& draft = source.draft;
    const Graph& graph = source.analysis.graph();
    const DType dtype = source.result().dtype;
    if (!isByte(dtype) && dtype != DType::Int16)
        fail("TFLite has no {} kernel for it", nameOf(dtype));
    const auto scales = scalesOf(graph, source.node);
    const auto undoesIt = [&](NodeId reader) {
        const auto others =
            graph.node(reader).op == "DequantizeLinear" ? scalesOf(graph, graph.node(reader)) : std::nullopt;
        return others && others->mapsLike(*scales);
    };
    const auto [lowest, highest] = rangeOf(dtype).value();
    Spelling spell = spellingWithScales(source);
    if (const auto weights = scales && isByte(dtype) ? draft.foldable(source.tensor()) : std::nullopt) {
        const Shape& shape = weights->shape();
        const auto run = static_cast<std::size_t>(
            scales->isPerAxis()
                ? staticCount({shape.begin() + static_cast<std::ptrdiff_t>(source.axis(1)) + 1, shape.end()})
                : 1);
        Ints steps;
        for (const float weight : weights->reals()) {
            const std::size_t channel = steps.size() / run % scales->scales.size();
            const float step =
                std::nearbyint(weight / scales->scales[channel]) + static_cast<float>(scales->zeroPoints[channel]);
            steps.push_back(std::lround(std::fmin(std::fmax(step, lowest), highest)));
        }
        return {draft.add({.type = {dtype, shape}, .data = storedAs(dtype, steps)})};
    }
    // To any other op, the result is plain integers.
    if (!scales || scales->isPerAxis() || !isByte(dtype) || graph.isPinned(source.node.outputs.front()) ||
        !std::ranges::all_of(graph.readers(source.node.outputs.front()), undoesIt))
        return {spell(fmt::format("MINIMUM(MAXIMUM(ADD(ROUND(DIV(a, b)), c), {}), {})", lowest, highest))};
    const ValueId result = draft.op("QUANTIZE", {source.tensor()}, {}, dtype);
    draft.setQuantization(result, *scales);
    return {result};
}

Tensors translateDequantize(const Source& source)
{
    Draft& draft = source.draft;
    if (source.result().dtype != DType::Float32)
        fail("TFLite has no {} kernel for it", nameOf(source.result().dtype));
    Spelling spell = spellingWithScales(source);
    const auto scales = scalesOf(source.analysis.graph(), source.node);
    if (const auto weights = scales ? draft.constant(source.tensor()) : std::nullopt)
        return {dequantizedWeights(source, *weights, *scales)};
    if (!draft.value(source.tensor()).quantization.empty())
        return {draft.op("DEQUANTIZE", {source.tensor()}, {}, DType::Float32)};
    return {spell("MUL(SUB(a, c), b)")};
}

Tensors translateDynamicQuantize(const Source& source)
{
    Spelling spell(source);
    spell.over(identityPermutation(source.rank()), false)
        .with("span", spell("SUB(RELU(REDUCE_MAX(a)), MINIMUM(REDUCE_MIN(a), 0))"));
    spell.with("scale", spell("SELECT_V2(GREATER(span, 0), DIV(span, 255), 1)"));
    spell.with("zero", spell("ROUND(DIV(NEG(MINIMUM(REDUCE_MIN(a), 0)), scale))"));
    return {spell("MINIMUM(RELU(ADD(ROUND(DIV(a, scale)), zero)), 255)"), spell("scale"), spell("zero")};
}

/// TFLite's integer kernels need their scales ahead, so this works in float32. The weights stay bytes.
Tensors translateIntegerProduct(const Source& source)
{
    Draft& draft = source.draft;
    const auto weights = draft.constant(source.tensor(1));
    const auto zero = source.has(3) ? draft.constant(source.tensor(3)) : std::nullopt;
    if (!weights || source.rank(1) != 2 || (source.has(3) && !zero) ||
        (source.has(2) && elementCount(source.shape(2)) != 1))
        fail("it needs a constant matrix, and one zero point for its input");
    Value stored = weights->value();
    const std::size_t count = zero && !zero->uniform() ? zero->size() : 1;
    if (!isByte(stored.type.dtype) || (zero && !isByte(zero->value().type.dtype)) ||
        (count != 1 && std::cmp_not_equal(count, weights->shape()[1])))
        fail("its zero points do not fit its weights");
    stored.quantization = {std::vector<float>(count, 1), Ints(count), count == 1 ? 0 : 1};
    for (std::size_t column = 0; zero && column < count; ++column)
        stored.quantization.zeroPoints[column] = static_cast<std::int64_t>(zero->stored(column));
    ValueId input = draft.cast(source.tensor(), DType::Float32);
    if (source.has(2))
        input = draft.op("SUB", {input, draft.cast(source.tensor(2), DType::Float32)});
    return {draft.op("FULLY_CONNECTED",
                     {input, draft.transposed(draft.dequantized(std::move(stored)), {1, 0}), noValue},
                     {{"keep_num_dims", source.rank() != 2}})};
}

} // namespace graft::onnx
