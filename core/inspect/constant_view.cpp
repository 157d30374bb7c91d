#include "core/inspect/constant_view.h"

#include "core/graph/stored_numbers.h"

#include <cmath>

namespace graft {
namespace {

Constant denseNumbers(const Graph& graph, ValueId id, const Evaluator& evaluator, const std::stop_token& stop)
{
    const ValueId stored = storedWeights(graph, id);
    if (stored == noValue)
        fail("it is not a constant");
    auto value = std::make_shared<Value>(graph.value(stored));
    const Packing packing = graph.dialect().packingOf(*value);
    if (packing.expansion)
        value->data = evaluator(*packing.expansion, stop).at(0).data;
    if (packing.isInFile)
        value->storage = Storage::Plain;
    const auto numbers = Constant::of(value);
    if (!numbers)
        fail("Graft cannot read its {} data as numbers", nameOf(value->type.dtype));
    return *numbers;
}

} // namespace

std::string statisticsText(const Statistics& statistics, std::size_t count)
{
    const std::string odd = fmt::format("{} infinite or NaN", statistics.notFinite);
    if (statistics.notFinite == count)
        return count == 0 ? "empty" : odd;
    return fmt::format("from {:.4g} to {:.4g} · mean {:.4g} · deviation {:.4g} · {:.3g}% zeros{}", statistics.min,
                       statistics.max, statistics.mean, statistics.deviation,
                       100.0 * static_cast<double>(statistics.zeros) / static_cast<double>(count),
                       statistics.notFinite == 0 ? "" : " · " + odd);
}

ConstantView::ConstantView(const Graph& graph, ValueId id, const Evaluator& evaluator, const std::stop_token& stop)
    : m_numbers(denseNumbers(graph, id, evaluator, stop))
{
    const auto& companions = value().companions;
    const auto scales = companions.empty() ? std::nullopt : Constant::of(graph.sharedValue(companions.front()));
    // Blocks of any other form than a run along the last axis are shown as they are stored.
    if (!scales || std::ssize(*scales) * graph.dialect().packingOf(value()).blockSize != std::ssize(m_numbers) ||
        size() == 0)
        return;
    m_blockScales = scales;
    if (const auto zeroPoints = companions.size() > 1 ? Constant::of(graph.sharedValue(companions[1])) : std::nullopt;
        zeroPoints && zeroPoints->size() == scales->size())
        m_blockZeroPoints = zeroPoints;
}

double ConstantView::at(std::size_t index, bool dequantized) const
{
    if (!dequantized || !m_blockScales)
        return dequantized ? m_numbers.real(index) : m_numbers.stored(index);
    const std::size_t block = index / (size() / m_blockScales->size());
    return (m_numbers.stored(index) - (m_blockZeroPoints ? m_blockZeroPoints->stored(block) : 0)) *
           m_blockScales->real(block);
}

Statistics ConstantView::statistics(bool dequantized, const std::stop_token& stop) const
{
    constexpr std::size_t mostBins = 96;
    Statistics found;
    const auto forEachFinite = [&](const auto& visit) {
        for (std::size_t index = 0; index < size(); ++index) {
            if (index % (1 << 20) == 0)
                throwIfCancelled(stop);
            if (const double number = at(index, dequantized); std::isfinite(number))
                visit(number);
        }
    };
    double count = 0;
    forEachFinite([&](double number) {
        found.min = count == 0 ? number : std::min(found.min, number);
        found.max = count++ == 0 ? number : std::max(found.max, number);
        found.mean += number;
        found.zeros += number == 0 ? 1 : 0;
    });
    found.notFinite = size() - static_cast<std::size_t>(count);
    found.mean /= std::max(count, 1.0);

    // Whole numbers get bins of a whole width, or some would hold more of them than others.
    const bool isWhole = !isFloat(value().type.dtype) && !(dequantized && isQuantized());
    const double span = found.max - found.min + (isWhole || found.max == found.min ? 1 : 0);
    const double width = isWhole ? std::ceil(span / mostBins) : span / mostBins;
    Histogram& histogram = found.histogram;
    histogram.counts.resize(std::isnormal(width) ? std::min(static_cast<std::size_t>(std::ceil(span / width)), mostBins)
                                                 : 1);
    histogram.low = found.min - (isWhole || found.max == found.min ? 0.5 : 0);
    histogram.high = histogram.low + width * static_cast<double>(histogram.counts.size());
    forEachFinite([&](double number) {
        ++histogram.counts[static_cast<std::size_t>(std::fmax(
            0, std::fmin((number - histogram.low) / width, static_cast<double>(histogram.counts.size() - 1))))];
        found.deviation += (number - found.mean) * (number - found.mean);
    });
    found.deviation = std::sqrt(found.deviation / std::max(count, 1.0));
    return found;
}

Tensor ConstantView::tensor(bool dequantized) const
{
    const TensorType& type = value().type;
    const bool needsFloats = (dequantized && isQuantized()) || type.dtype == DType::BFloat16;
    if (!needsFloats && bitWidth(type.dtype) >= 8)
        return {type.dtype, type.shape, value().data->slice(0, static_cast<std::size_t>(type.byteCount().value()))};
    std::vector<float> numbers(size());
    for (std::size_t index = 0; index < size(); ++index)
        numbers[index] = static_cast<float>(at(index, dequantized));
    const DType dtype = needsFloats ? DType::Float32 : DType::Int8;
    return {dtype, type.shape, storedNumbers({.type = type}, numbers, dtype, {}).data.value()};
}

} // namespace graft
