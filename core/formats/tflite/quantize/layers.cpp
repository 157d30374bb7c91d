#include "core/formats/tflite/quantize/layers.h"

#include "core/formats/tflite/ops/constraints.h"
#include "core/formats/tflite/quantize/numbers.h"

#include <cmath>

namespace graft::quantize {
namespace {

std::size_t channelsOf(const Graph& graph, const Op& layer)
{
    return static_cast<std::size_t>(graph.shape(layer.operands[1]).at(layer.params.weightAxis));
}

/// Tiny weights get coarser steps, so that the bias fits its type and the kernel's multiplier does not vanish.
void makeRoomForBias(Quantization& weights, const std::vector<float>& bias, const LayerScales& scales, DType biasType)
{
    // The sum needs room too, and the 64-bit kernels take 48 bits.
    const double mostSteps = biasType == DType::Int32 ? 0x1p30 : 0x1p45;
    for (std::size_t channel = 0; channel < bias.size(); ++channel) {
        float& scale = weights.scales[channel % weights.scales.size()];
        const double needed =
            std::max(std::isfinite(bias[channel]) ? std::abs(bias[channel]) / mostSteps : 0, scales.result * 0x1p-30);
        scale = std::max(scale, static_cast<float>(needed / scales.input));
    }
}

/// The weights of a very long sum get coarser steps, so that no input can take it beyond its half of 32 bits.
void makeRoomForSum(Quantization& scales, const Constant& weights, std::size_t axis)
{
    constexpr double mostSteps = 0x1p30 / UINT8_MAX;
    const auto channels = static_cast<std::size_t>(weights.shape().at(axis));
    if (weights.size() / channels * INT8_MAX <= static_cast<std::size_t>(mostSteps))
        return;
    const std::size_t stride = strideOf(weights.shape(), static_cast<std::int64_t>(axis));
    std::vector<double> sums(channels);
    for (std::size_t index = 0; index < weights.size(); ++index)
        sums[index / stride % channels] += std::abs(weights.real(index));
    for (std::size_t channel = 0; channel < channels; ++channel) {
        float& scale = scales.scales[channel % scales.scales.size()];
        if (!std::isfinite(sums[channel]) || sums[channel] / scale <= mostSteps)
            continue;
        // The largest weight stays on a whole step, so weights that are all alike lose nothing.
        const double steps = std::max(std::floor(INT8_MAX * mostSteps * scale / sums[channel]), 1.0);
        scale *= static_cast<float>(INT8_MAX / steps);
    }
}

/// The aid's steps, but for the channels that have had to take a coarser scale.
Value roundedWeights(const Constant& weights, const Quantization& scales, const LayerAid* aid)
{
    if (!aid || aid->steps.empty())
        return stored(weights, DType::Int8, scales);
    Value rounded = withType(weights.value(), DType::Int8, scales);
    rounded.data = aid->steps;
    if (scales.scales == aid->scales.scales)
        return rounded;
    std::string steps(stored(weights, DType::Int8, scales).data->text());
    const std::size_t stride = strideOf(weights.shape(), scales.axis);
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (const std::size_t channel = index / stride % scales.scales.size();
            scales.scales[channel] == aid->scales.scales[channel])
            steps[index] = aid->steps.text()[index];
    }
    rounded.data = Buffer::ofText(steps);
    return rounded;
}

/// Rounding the weights shifts each channel's mean by their errors times the mean of the input.
void correctBias(std::vector<float>& bias, const Op& layer, const Constant& exact, const Constant& rounded,
                 const std::vector<float>& inputMeans)
{
    const std::size_t depth = inputMeans.size();
    const auto inner = static_cast<std::size_t>(exact.shape().back());
    const bool isDepthwise = layer.kind == Kind::DepthwiseConv;
    if (depth == 0 || layer.kind == Kind::TransposeConv || (isDepthwise ? inner % depth != 0 : inner != depth))
        return;
    const std::vector<float> wanted = floatsOf(exact);
    const std::vector<float> got = rounded.reals();
    const std::size_t perChannel = wanted.size() / bias.size();
    std::vector<double> shifts(bias.size());
    for (std::size_t row = 0; row < wanted.size(); row += inner) {
        for (std::size_t column = 0; column < inner; ++column)
            shifts[isDepthwise ? column : row / perChannel] +=
                (wanted[row + column] - got[row + column]) *
                inputMeans[isDepthwise ? column / (inner / depth) : column];
    }
    for (std::size_t channel = 0; channel < bias.size(); ++channel)
        bias[channel] += std::isfinite(shifts[channel]) ? static_cast<float>(shifts[channel]) : 0;
}

} // namespace

std::string whyLayerStaysFloat(const Graph& graph, NodeId id, const Options& options)
{
    const auto layer = graph.fusedOp(id);
    if (!layer || !graph.type(layer->operands[1]).isStatic() || graph.type(layer->operands[1]).rank() < 2 ||
        staticCount(graph.shape(layer->operands[1])) == 0)
        return "its settings have no integer form";
    if (!isFloat32(graph, layer->operands[0]) || !isFloat32(graph, layer->operands[1]))
        return "its weights are quantized already";
    if (isActivation(graph, layer->operands[1]) && options.mode != Mode::Int8)
        return "its weights are computed";
    const auto bias = constantOf(graph, layer->operands[2]);
    return layer->operands[2] == noValue || (bias && bias->size() == channelsOf(graph, *layer))
               ? ""
               : "its bias is computed";
}

Quantization layerWeightScales(const Graph& graph, const Op& layer, const Options& options)
{
    const Constant weights = constantOf(graph, layer.operands[1]).value();
    const auto axis = options.isPerTensor ? std::nullopt : std::optional(layer.params.weightAxis);
    Quantization scales = weightScales(weights, axis);
    if (options.mode != Mode::Int16)
        makeRoomForSum(scales, weights, layer.params.weightAxis);
    const Quantization& given = weights.value().quantization;
    if (given.empty() ||
        (given.isPerAxis() && (given.axis != scales.axis || given.scales.size() != scales.scales.size())))
        return scales;
    for (std::size_t channel = 0; channel < scales.scales.size(); ++channel) {
        // Weights that reach past 127 steps were not symmetric after all.
        if (const float scale = given.scales[channel % given.scales.size()]; scales.scales[channel] <= scale * 1.001F)
            scales.scales[channel] = scale;
    }
    return scales;
}

Quantization hybridWeightScales(const Graph& graph, const Op& layer, const Options& options)
{
    // The hybrid kernel of a depthwise convolution takes scales by channel only.
    return layerWeightScales(
        graph, layer, {.mode = Mode::Dynamic, .isPerTensor = options.isPerTensor && layer.kind != Kind::DepthwiseConv});
}

void quantizeLayer(Edit& edit, Node& node, const Graph& floats, const Op& layer, const LayerScales& scales,
                   const Options& options)
{
    const DType biasType = options.mode == Mode::Int16 ? DType::Int64 : DType::Int32;
    const auto oldBias = constantOf(floats, layer.operands[2]);
    std::vector<float> bias = oldBias ? oldBias->reals() : std::vector<float>(channelsOf(floats, layer));
    Quantization product{{scales.weights}, {0}};
    if (const auto weights = constantOf(floats, layer.operands[1])) {
        product = layerWeightScales(floats, layer, options);
        makeRoomForBias(product, bias, scales, biasType);
        const auto rounded = std::make_shared<const Value>(roundedWeights(*weights, product, scales.aid));
        if (scales.aid)
            correctBias(bias, layer, *weights, Constant::of(rounded).value(), scales.aid->inputMeans);
        replaceConstant(edit, node, 1, *rounded);
    }
    product.axis = 0;
    for (float& scale : product.scales)
        scale *= scales.input;

    const std::size_t slot = layer.kind == Kind::TransposeConv ? 3 : 2;
    const Value like{.name = labelOf(floats, oldBias ? layer.operands[2] : layer.origin->outputs.front()) +
                             (oldBias ? "" : "/bias"),
                     .type = {DType::Float32, {std::ssize(bias)}}};
    if (oldBias) {
        replaceConstant(edit, node, slot, storedNumbers(like, bias, biasType, product));
    } else if (layer.kind == Kind::Conv || layer.kind == Kind::DepthwiseConv || biasType == DType::Int64) {
        // Their kernels need one, and the int16 kernels sum in 64 bits only if they have one.
        node.inputs.resize(slot + 1);
        node.inputs[slot] = edit.addNamed(storedNumbers(like, bias, biasType, product));
    }
}

} // namespace graft::quantize
