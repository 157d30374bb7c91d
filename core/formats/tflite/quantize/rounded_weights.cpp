#include "core/formats/tflite/quantize/rounded_weights.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/compensation.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/graph/lists.h"

#include <atomic>
#include <future>
#include <ranges>

namespace graft::quantize {
namespace {

/// Each result has a few weights of its own, on one channel of the input.
std::vector<std::int8_t> depthwiseSteps(RoundingProblem problem, std::size_t results, std::size_t channels,
                                        const std::stop_token& stop)
{
    const auto [weights, patches, scales] = std::tuple(problem.weights, problem.inputs, problem.scales);
    std::vector<std::int8_t> steps(weights.size());
    std::vector<float> filter(weights.size() / results);
    std::vector<float> inputs(patches.size() / channels);
    problem.weights = filter;
    problem.inputs = inputs;
    problem.depth = filter.size();
    for (std::size_t result = 0; result < results; ++result) {
        for (std::size_t tap = 0; tap < filter.size(); ++tap)
            filter[tap] = weights[tap * results + result];
        for (std::size_t index = 0, channel = result / (results / channels); index < inputs.size(); ++index)
            inputs[index] = patches[index * channels + channel];
        problem.scales = scales.subspan(result, 1);
        for (std::size_t tap = 0; const std::int8_t step : compensatedSteps(problem, stop))
            steps[tap++ * results + result] = step;
    }
    return steps;
}

} // namespace

WeightOwners::WeightOwners(const Model& model)
{
    for (const auto& graph : model.graphs) {
        for (const ValueId id : graph->values()) {
            if (const auto& data = graph->value(id).data)
                m_readers[data->data()] += static_cast<int>(graph->readers(id).size()) + (graph->isPinned(id) ? 1 : 0);
        }
    }
}

bool WeightOwners::hasOwnWeights(const Graph& graph, NodeId id) const
{
    const auto layer = plainLayerAt(graph, id);
    const Value* weights = layer ? &graph.value(layer->operands[1]) : nullptr;
    return weights && weights->quantization.empty() && m_readers.at(weights->data->data()) == 1;
}

std::optional<Op> plainLayerAt(const Graph& graph, NodeId id)
{
    const Kind kind = graph.node(id).kind;
    if (!contains(layerKinds, kind) || kind == Kind::TransposeConv || !whyLayerStaysFloat(graph, id, {}).empty())
        return std::nullopt;
    Op layer = graph.fusedOp(id).value();
    const Shape& input = graph.shape(layer.operands[0]);
    const Shape& weights = graph.shape(layer.operands[1]);
    const bool fits = kind == Kind::FullyConnected
                          ? weights.size() == 2
                          : input.size() == 4 && input[3] > 0 && weights[3] % input[3] == 0 &&
                                (kind == Kind::DepthwiseConv ? weights[0] == 1 : weights[3] == input[3]);
    return fits && Constant::of(graph.sharedValue(layer.operands[1])) ? std::optional(std::move(layer)) : std::nullopt;
}

std::pair<std::size_t, std::size_t> patchesWantedBy(const Graph& graph, const Op& layer, const Options& options)
{
    const Shape& weights = graph.shape(layer.operands[1]);
    if (layer.kind == Kind::DepthwiseConv)
        return {64, weights[1] * weights[2] * graph.shape(layer.operands[0]).back()};
    const std::size_t depth = strideOf(weights, 0);
    return {options.mode == Mode::Int4 ? 4096 : std::clamp<std::size_t>(8 * depth, 512, 1024), depth};
}

ByOp<std::size_t> patchCountsFor(const Model& model, const Options& options)
{
    constexpr double mostNumbers = 1 << 26;
    const WeightOwners owners(model);
    ByOp<std::size_t> counts;
    double numbers = 0;
    for (const auto& graph : model.graphs) {
        counts.emplace_back();
        for (const NodeId id : graph->order()) {
            if (!owners.hasOwnWeights(*graph, id) || options.skips(*graph, id))
                continue;
            const auto [count, size] = patchesWantedBy(*graph, graph->fusedOp(id).value(), options);
            counts.back()[id] = count;
            numbers += static_cast<double>(count * size);
        }
    }
    for (std::size_t& count : counts | std::views::join | std::views::values)
        count = static_cast<std::size_t>(static_cast<double>(count) * std::min(1.0, mostNumbers / numbers));
    return counts;
}

std::vector<std::int8_t> layerSteps(const Graph& graph, const Op& layer, const Quantization& scales,
                                    std::span<const float> patches, bool isMeanCorrected, const std::stop_token& stop)
{
    const Constant constant = constantOf(graph, layer.operands[1]).value();
    const std::vector<float> weights = floatsOf(constant);
    const auto results = static_cast<std::size_t>(constant.shape().at(layer.params.weightAxis));
    const std::vector<float> byResult =
        scales.isPerAxis() ? scales.scales : std::vector(results, scales.scales.front());
    const RoundingProblem problem{.weights = weights,
                                  .inputs = patches,
                                  .depth = weights.size() / results,
                                  .scales = byResult,
                                  .isMeanCorrected = isMeanCorrected};
    return layer.kind == Kind::DepthwiseConv
               ? depthwiseSteps(problem, results, static_cast<std::size_t>(graph.shape(layer.operands[0]).back()), stop)
               : compensatedSteps(problem, stop);
}

void inParallel(std::size_t count, const Progress& progress, const std::function<void(std::size_t)>& work)
{
    // Each holds a layer in float, so more would cost too much memory.
    constexpr std::size_t mostThreads = 4;
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&](const Progress& report) {
        for (std::size_t index = next++; index < count; index = next++) {
            if (report)
                report(static_cast<std::int64_t>(index), static_cast<std::int64_t>(count));
            work(index);
        }
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min({mostThreads, count, std::size_t{std::thread::hardware_concurrency()}}))
        others.push_back(std::async(std::launch::async, takeTurns, Progress()));
    takeTurns(progress);
    for (std::future<void>& other : others)
        other.get();
}

} // namespace graft::quantize
