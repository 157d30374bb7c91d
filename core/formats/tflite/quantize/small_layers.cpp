#include "core/formats/tflite/quantize/small_layers.h"

#include "core/formats/tflite/file/extras.h"
#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/compensation.h"
#include "core/formats/tflite/quantize/layers.h"
#include "core/formats/tflite/quantize/numbers.h"
#include "core/formats/tflite/quantize/rounded_weights.h"

#include <Eigen/Core>

#include <bit>

namespace graft::quantize {
namespace {

constexpr int highestStep = 7;

using Numbers = Eigen::Map<const Eigen::ArrayXf>;

/// The file holds it in float16, and XNNPACK in bfloat16. This is a number that both have.
float storableScale(float scale)
{
    const auto shortened = std::bit_cast<float>((std::bit_cast<std::uint32_t>(scale) + 0x8000U) & 0xffff0000U);
    return static_cast<_Float16>(std::clamp(shortened, 0x1p-24F, 0x1p15F));
}

/// With so few steps, it pays to clip the largest weights. `importance` is the power of each one's input.
float scaleOfLeastError(const Numbers& weights, const Numbers& importance, int lowestStep)
{
    // Adding this leaves a float no bits for a fraction.
    constexpr float rounder = 0x1.8p23F;
    constexpr float shrinking = 0.94F;
    constexpr int mostTries = 16;
    const float widest =
        std::max(weights.maxCoeff() / highestStep, weights.minCoeff() / static_cast<float>(lowestStep));
    if (!std::isnormal(widest) || widest < smallestScale)
        return smallestScale;
    float best = widest;
    float least = INFINITY;
    float scale = widest;
    for (int tries = 0, misses = 0; tries < mostTries && misses < 3; ++tries, scale *= shrinking) {
        const auto steps =
            ((weights * (1 / scale)).max(static_cast<float>(lowestStep)).min(highestStep) + rounder) - rounder;
        const float error = ((weights - steps * scale).square() * importance).sum();
        misses = error < least ? 0 : misses + 1;
        if (error < least)
            std::tie(best, least) = std::pair(scale, error);
    }
    return best;
}

Eigen::ArrayXf powerOfColumns(std::span<const float> patches, Eigen::Index depth)
{
    const Eigen::Map<const Eigen::ArrayXXf> columns(patches.data(), depth, std::ssize(patches) / depth);
    const Eigen::ArrayXf power = columns.square().rowwise().sum();
    const float mean = power.mean();
    return std::isnormal(mean) ? Eigen::ArrayXf(power / mean + 0.01F) : Eigen::ArrayXf::Ones(depth);
}

SmallWeights packedInFourBits(const Value& floats, std::vector<std::uint8_t> bytes, const std::vector<float>& scales,
                              std::int64_t block)
{
    SmallWeights small{
        withType(floats, DType::Int4, block == 0 ? Quantization{scales, Ints(scales.size())} : Quantization{})};
    small.weights.data = Buffer::of(std::move(bytes));
    if (block == 0)
        return small;
    const Shape& shape = floats.type.shape;
    small.blockScales = storedNumbers(
        {.name = floats.name + "/scales", .type = {.shape = {shape[0], shape[1] / block}}}, scales, DType::Float16, {});
    small.weights.storage = Storage::Encoded;
    small.weights.native = tflite::blockwiseExtra(small.weights.type, block);
    return small;
}

SmallWeights inFourBits(const Value& floats, std::span<const float> patches, const Options& options,
                        const std::stop_token& stop)
{
    // A table of embeddings may have gigabytes.
    constexpr std::size_t mostAtOnce = 1 << 23;
    const auto depth = static_cast<std::size_t>(floats.type.shape.back());
    const std::int64_t block = options.block > 0 && floats.type.shape.back() % options.block == 0 ? options.block : 0;
    // The builtin kernel for scales by channel takes -8 for 8.
    const int lowestStep = block == 0 ? -7 : -8;
    const std::size_t run = block == 0 ? depth : static_cast<std::size_t>(block);
    const Eigen::ArrayXf power = powerOfColumns(patches, floats.type.shape.back());
    const auto count = static_cast<std::size_t>(staticCount(floats.type.shape));
    std::vector<std::uint8_t> bytes;
    bytes.reserve(count / 2);
    std::vector<float> scales;
    std::vector<float> weights;
    for (std::size_t first = 0; first < count; first += weights.size()) {
        weights.resize(std::min(count - first, std::max<std::size_t>(mostAtOnce / depth, 1) * depth));
        std::memcpy(weights.data(), floats.data->data() + first * sizeof(float), weights.size() * sizeof(float));
        for (std::size_t start = 0; start < weights.size(); start += run) {
            const Numbers some(&weights[start], static_cast<Eigen::Index>(run));
            const float scale =
                options.isPlain
                    ? std::max(some.abs().maxCoeff() / highestStep, smallestScale)
                    : scaleOfLeastError(some, Numbers(power.data() + start % depth, some.size()), lowestStep);
            scales.push_back(block == 0 ? scale : storableScale(scale));
        }
        const auto steps = compensatedSteps(
            {weights, patches, depth, std::span(scales).subspan(first / run), lowestStep, highestStep, false, 2048},
            stop);
        for (std::size_t index = 0; index < steps.size(); index += 2)
            bytes.push_back(static_cast<std::uint8_t>((steps[index] & 15) | ((steps[index + 1] & 15) << 4)));
    }
    return packedInFourBits(floats, std::move(bytes), scales, block);
}

struct LayerJob {
    std::size_t graph = 0;
    NodeId node = noNode;
    std::size_t patchCount = 0;
};

/// Each portion's patches fit in memory together.
std::vector<std::vector<LayerJob>> portionsOf(const Model& model, const Options& options, bool hasData)
{
    constexpr std::size_t mostNumbers = 1 << 25;
    std::vector<std::vector<LayerJob>> portions;
    std::set<SmallLayers::key_type> seen;
    std::size_t numbers = 0;
    for (std::size_t index = 0; index < model.graphs.size(); ++index) {
        const Graph& graph = model.graph(index);
        for (const NodeId id : graph.order()) {
            auto layer = hasData ? plainLayerAt(graph, id) : std::nullopt;
            if (layer && !graph.value(layer->operands[1]).quantization.empty())
                layer.reset();
            if ((!layer && !(options.mode == Mode::Int4 && takesFourBits(graph, id))) || options.skips(graph, id) ||
                !seen.insert(keyOf(graph.value(graph.node(id).inputs[1]))).second)
                continue;
            auto [count, size] =
                layer ? patchesWantedBy(graph, *layer, options) : std::pair<std::size_t, std::size_t>(0, 1);
            count = std::min(count, mostNumbers / size);
            if (portions.empty() || numbers + count * size > mostNumbers) {
                portions.emplace_back();
                numbers = 0;
            }
            numbers += count * size;
            portions.back().push_back({index, id, count});
        }
    }
    return portions;
}

SmallWeights smallWeightsOf(const Graph& graph, NodeId id, std::span<const float> patches, const Options& options,
                            const std::stop_token& stop)
{
    const Value& floats = graph.value(graph.node(id).inputs[1]);
    if (options.mode == Mode::Int4 && takesFourBits(graph, id))
        return inFourBits(floats, patches, options, stop);
    const Op layer = graph.fusedOp(id).value();
    Value weights = withType(floats, DType::Int8, hybridWeightScales(graph, layer, options));
    weights.data = Buffer::of(layerSteps(graph, layer, weights.quantization, patches, false, stop));
    return {std::move(weights)};
}

} // namespace

SmallLayers::key_type keyOf(const Value& weights)
{
    return {weights.data ? weights.data->data() : nullptr, weights.type.shape};
}

bool takesFourBits(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    const bool isTable = node.op == "EMBEDDING_LOOKUP" && node.inputs.size() == 2 && isFloat32(graph, node.inputs[1]) &&
                         Constant::of(graph.sharedValue(node.inputs[1]));
    if (!isTable && !(node.kind == Kind::FullyConnected && plainLayerAt(graph, id)))
        return false;
    // With rows of odd length, XNNPACK leaves the layer, and the lookup reads the wrong half of a byte.
    const Shape& shape = graph.shape(node.inputs[1]);
    return shape.size() == 2 && staticCount(shape) > 0 && shape[1] % 2 == 0;
}

SmallLayers smallLayersOf(const Model& model, const Options& options, const Dataset* data, Runtime& runtime,
                          const Progress& progress, const std::stop_token& stop)
{
    SmallLayers made;
    if (options.needsRanges() || options.mode == Mode::Float16)
        return made;
    const auto portions = portionsOf(model, options, data != nullptr);
    for (std::int64_t done = 0; const std::vector<LayerJob>& jobs : portions) {
        const auto nextPart = [&] {
            ++done;
            return partOf(progress, done - 1, done, (data ? 2 : 1) * std::ssize(portions));
        };
        CalibrationPlan plan{ByOp<std::size_t>(model.graphs.size()), true, true};
        for (const LayerJob& job : jobs) {
            if (job.patchCount > 0)
                plan.patchCounts[job.graph][job.node] = job.patchCount;
        }
        const Calibration seen = data ? calibrate(runtime, model, *data, nextPart(), stop, plan) : Calibration{};
        std::vector<SmallWeights> results(jobs.size());
        inParallel(jobs.size(), nextPart(), [&](std::size_t index) {
            const LayerJob& job = jobs[index];
            results[index] =
                smallWeightsOf(model.graph(job.graph), job.node, seen.patchesOf(job.graph, job.node), options, stop);
        });
        for (std::size_t index = 0; index < jobs.size(); ++index) {
            const Graph& graph = model.graph(jobs[index].graph);
            made[keyOf(graph.value(graph.node(jobs[index].node).inputs[1]))] = std::move(results[index]);
        }
    }
    return made;
}

} // namespace graft::quantize
