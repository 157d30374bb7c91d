#include "core/formats/tflite/quantize/ranges.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/graph/fake_quant.h"
#include "core/rewrite/patterns.h"

namespace graft::quantize {
namespace {

/// The one activation that an op only moves or clamps, or `noValue`.
ValueId soleSourceOf(const Graph& graph, ValueId id)
{
    const NodeId producer = graph.producer(id);
    const Constraint* constraint = producer == noNode ? nullptr : constraintOf(graph, producer);
    const auto op = constraint ? graph.op(producer) : std::nullopt;
    if (!op || graph.node(producer).outputs.size() != 1)
        return noValue;
    if (const auto clamp = clampOf(graph, producer))
        return clamp->input;
    return keepsElements(op->kind) || op->kind == Kind::Transpose || op->kind == Kind::BatchToSpace
               ? op->operands.front()
               : noValue;
}

} // namespace

std::optional<IslandEdge> islandEdgeOf(const Graph& graph, NodeId id)
{
    const Kind kind = graph.node(id).kind;
    const auto op = kind == Kind::Quantize || kind == Kind::Dequantize ? graph.op(id) : std::nullopt;
    if (!op)
        return std::nullopt;
    IslandEdge edge{op->operands.front(), graph.output(id)};
    if (kind == Kind::Dequantize)
        std::swap(edge.floats, edge.integers);
    const Value& integers = graph.value(edge.integers);
    const bool isPlain = !integers.data && integers.quantization.scales.size() == 1 &&
                         (integers.type.dtype == DType::Int8 || integers.type.dtype == DType::Int16 ||
                          integers.type.dtype == DType::UInt8);
    return isPlain && isActivation(graph, edge.floats) &&
                   (kind == Kind::Dequantize || graph.soleReader(edge.floats) == id)
               ? std::optional(edge)
               : std::nullopt;
}

RangeSource::RangeSource(const Graph& graph, std::size_t index, const Calibration& calibration)
    : m_graph(graph), m_index(index), m_calibration(calibration)
{
    for (const NodeId id : graph.order()) {
        if (const auto edge = islandEdgeOf(graph, id))
            m_trained.emplace(edge->floats, representedBy(graph.value(edge->integers).quantization,
                                                          graph.type(edge->integers).dtype));
        const auto op = graph.node(id).kind == Kind::FakeQuant ? graph.op(id) : std::nullopt;
        const auto grid = op ? gridOf(op->params.range) : std::nullopt;
        if (!grid)
            continue;
        const Range range{grid->min(), grid->max()};
        m_trained[graph.output(id)] = range;
        // What only leads here is clamped to this range anyway.
        ValueId tensor = op->operands.front();
        for (; tensor != noValue && graph.soleReader(tensor) != noNode; tensor = soleSourceOf(graph, tensor))
            m_trained.emplace(tensor, range);
        m_lastResort.emplace(tensor, range);
    }
}

std::optional<Extent> RangeSource::of(ValueId id) const
{
    if (const auto trained = m_trained.find(id); trained != m_trained.end())
        return Extent{trained->second};
    if (const Summary* summary = m_calibration.find(m_index, id))
        return Extent{{summary->min, summary->max}, summary};
    if (const auto recorded = storedRange(m_graph.value(id)))
        return Extent{*recorded};
    const auto guess = m_lastResort.find(id);
    return guess == m_lastResort.end() ? std::nullopt : std::optional(Extent{guess->second});
}

bool RangeSource::hasInfinity(ValueId id) const
{
    const Summary* summary = m_calibration.find(m_index, id);
    return summary && summary->hasInfinity && !m_trained.contains(id);
}

Bounds usefulBounds(const Graph& graph, NodeId reader, DType dtype)
{
    if (const auto clamp = clampOf(graph, reader); clamp && clamp->obstacle.empty())
        return clamp->bounds;
    const std::string& op = graph.node(reader).op;
    // Beyond these, the result is within half a step of its limit.
    const double flat = dtype == DType::Int8 ? 6.5 : 11.5;
    if (op == "LOGISTIC" || op == "TANH")
        return op == "TANH" ? Bounds{-flat / 2, flat / 2} : Bounds{-flat, flat};
    return op == "HARD_SWISH" ? Bounds{.low = -3} : Bounds{};
}

Range rangeOfLeastError(const Range& whole, const std::vector<const Summary*>& summaries)
{
    // Outliers tend to carry what a model has found, and new data has more of them than the samples show.
    constexpr double clippingWeight = 16;
    constexpr int candidates = 48;
    constexpr float smallestShare = 0.25F;
    std::vector<std::pair<float, float>> points;
    double total = 0;
    for (const Summary* summary : summaries) {
        for (std::size_t bin = 0; bin < summary->bins.size(); ++bin) {
            if (summary->bins[bin] > 0)
                points.emplace_back(std::clamp(static_cast<float>(summary->binCenter(bin)), whole.min, whole.max),
                                    summary->bins[bin]);
            // Zero is stored exactly, and after a ReLU most of its bin is zero.
            total += bin == Summary::binCount / 2 ? 0 : summary->bins[bin];
        }
    }
    const auto lossOf = [&](const Range& range) {
        const double step = (double{range.max} - range.min) / 255;
        double clipped = 0;
        for (const auto& [number, count] : points) {
            const double beyond = number - std::clamp(number, range.min, range.max);
            clipped += count * beyond * beyond;
        }
        return total * step * step / 12 + clippingWeight * clipped;
    };
    Range best = united(whole, {});
    for (const auto end : {&Range::max, &Range::min}) {
        const float full = best.*end;
        double least = lossOf(best);
        for (int index = 1; index <= candidates && full != 0; ++index) {
            Range trial = best;
            trial.*end = full * (1 - (1 - smallestShare) * static_cast<float>(index) / candidates);
            const double loss = lossOf(trial);
            // The loss has one lowest point.
            if (loss >= least)
                break;
            least = loss;
            best = trial;
        }
    }
    return best;
}

} // namespace graft::quantize
