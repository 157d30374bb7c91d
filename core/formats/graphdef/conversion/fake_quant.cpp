// TFLite's FAKE_QUANT has one range and no narrow form, so the others are spelled out.

#include "core/graph/fake_quant.h"

#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/graphdef/settings.h"

namespace graft::graphdef {
namespace {

using Grids = std::vector<FakeQuantGrid>;

ValueId quantizedWeights(Draft& draft, const Constant& weights, const Grids& grids, std::int64_t bits)
{
    Quantization quantization{.axis = grids.size() > 1 ? std::ssize(weights.shape()) - 1 : 0};
    for (const FakeQuantGrid& grid : grids) {
        quantization.scales.push_back(grid.scale);
        quantization.zeroPoints.push_back((std::int64_t{1} << (std::min<std::int64_t>(bits, 8) - 1)) - 1 -
                                          grid.highest);
    }
    std::vector<float> numbers = weights.reals();
    std::vector<std::int8_t> stored(numbers.size());
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        const std::size_t channel = index % grids.size();
        const std::int64_t steps = grids[channel].stepsOf(numbers[index]);
        stored[index] = static_cast<std::int8_t>(steps + quantization.zeroPoints[channel]);
        numbers[index] = static_cast<float>(steps) * grids[channel].scale;
    }
    // LiteRT has no wider integers with a zero point.
    if (bits > 8)
        return draft.add(floatConstant("", weights.shape(), std::move(numbers)));
    return draft.dequantized(
        {.type = {DType::Int8, weights.shape()}, .quantization = quantization, .data = Buffer::of(std::move(stored))});
}

/// floor(clamp(x) / scale + 0.5) × scale, since ROUND takes a half to the even side and TensorFlow takes it up.
ValueId spelledOut(Draft& draft, ValueId input, const Grids& grids)
{
    const auto each = [&](auto field) {
        std::vector<float> numbers(grids.size());
        std::ranges::transform(grids, numbers.begin(), field);
        return numbers;
    };
    const auto with = [&](std::string_view op, ValueId tensor, std::vector<float> numbers) {
        const Shape shape = numbers.size() == 1 ? Shape{} : Shape{std::ssize(numbers)};
        return draft.op(op, {tensor, draft.add(floatConstant("", shape, std::move(numbers)))});
    };
    const auto lows = each(&FakeQuantGrid::min);
    const auto highs = each(&FakeQuantGrid::max);
    const ValueId steps =
        with("MUL", with("MINIMUM", with("MAXIMUM", input, lows), highs), each(&FakeQuantGrid::inverseScale));
    const ValueId result = with("MUL", draft.op("FLOOR", {with("ADD", steps, {0.5F})}), each(&FakeQuantGrid::scale));
    draft.setRange(result, std::ranges::min(lows), std::ranges::max(highs));
    return result;
}

} // namespace

Tensors translateFakeQuant(const Source& source)
{
    Draft& draft = source.draft;
    const auto constantAt = [&](std::size_t slot) {
        return slot < source.inputs.size() ? draft.constant(source.input(slot)) : std::nullopt;
    };
    const FakeQuantRange range = rangeOf(source.node, constantAt(1), constantAt(2));
    const ValueId input = source.input(0);
    if (range.min.empty())
        fail("its range is not a constant");
    // TensorFlow gives zeros for a range that training has not set yet.
    if (range.min == std::vector{0.0F} && range.max == range.min)
        return {draft.op("ZEROS_LIKE", {input})};
    Grids grids;
    for (std::size_t channel = 0; channel < range.min.size(); ++channel) {
        const auto grid = gridOf(range, channel);
        if (!grid)
            fail("its range from {} to {} in {} bits is not valid", range.min[channel], range.max[channel], range.bits);
        grids.push_back(*grid);
    }
    const auto weights = draft.foldable(input);
    if (weights && (grids.size() == 1 || (!weights->shape().empty() && weights->shape().back() == std::ssize(grids))))
        return {quantizedWeights(draft, *weights, grids, range.bits)};
    if (range.isNarrow || grids.size() > 1)
        return {spelledOut(draft, input, grids)};
    return {draft.op("FAKE_QUANT", {input},
                     {{"min", double{range.min[0]}}, {"max", double{range.max[0]}}, {"num_bits", range.bits}})};
}

} // namespace graft::graphdef
