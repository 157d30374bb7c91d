// Convolutions, pools, matrix products and normalization.

#include "core/formats/graphdef/conversion/source.h"
#include "core/formats/graphdef/settings.h"
#include "core/formats/tflite/file/reflection.h"
#include "core/graph/permutation.h"

#include <cmath>

namespace graft::graphdef {
namespace {

Params slidingWindow(const Source& source)
{
    const auto window = windowOf(source.node);
    if (!window)
        fail("TFLite slides a window over height and width only");
    return *window;
}

Attributes windowOptions(const Params& window)
{
    return {{"padding", tflite::enumerator("Padding", window.samePadding ? "SAME" : "VALID")},
            {"stride_h", window.strides[0]},
            {"stride_w", window.strides[1]}};
}

/// Explicit padding is an op of its own in TFLite.
ValueId padded(Draft& draft, ValueId image, const Params& window, float border)
{
    if (window.begin.empty())
        return image;
    const ValueId amounts = draft.add(
        int32Constant("", {4, 2}, {0, 0, window.begin[0], window.end[0], window.begin[1], window.end[1], 0, 0}));
    return border == 0 ? draft.op("PAD", {image, amounts}) : draft.op("PADV2", {image, amounts, draft.scalar(border)});
}

Shape filterShape(const Source& source)
{
    constexpr std::int64_t mostChannels = 1 << 24;
    const TensorType& filter = source.draft.type(source.input(1));
    if (filter.rank() != 4 || !filter.isStatic() || elementCount(filter.shape) == 0 ||
        filter.shape[2] * filter.shape[3] > INT32_MAX ||
        (source.target == "CONV_2D" ? 1 : filter.shape[2]) * filter.shape[3] > mostChannels)
        fail("the shape of its filter is not known");
    return filter.shape;
}

Tensors convolution(const Source& source)
{
    Draft& draft = source.draft;
    const Params window = slidingWindow(source);
    const Shape shape = filterShape(source);
    Attributes options = windowOptions(window);
    options.set("dilation_h_factor", window.dilations[0]);
    options.set("dilation_w_factor", window.dilations[1]);
    const bool isDepthwise = source.target == "DEPTHWISE_CONV_2D";
    if (isDepthwise)
        options.set("depth_multiplier", shape[3]);
    const std::int64_t channels = isDepthwise ? shape[2] * shape[3] : shape[3];
    const ValueId filter = isDepthwise ? draft.reshaped(source.input(1), {1, shape[0], shape[1], channels})
                                       : draft.transposed(source.input(1), {3, 0, 1, 2});
    const ValueId bias =
        draft.add(floatConstant("", {channels}, std::vector<float>(static_cast<std::size_t>(channels))));
    return {inChannelsLast(source, source.input(0), [&](ValueId image) {
        return draft.op(source.target, {padded(draft, image, window, 0), filter, bias}, options);
    })};
}

Tensors transposedConvolution(const Source& source)
{
    Draft& draft = source.draft;
    const Params window = slidingWindow(source);
    if (window.dilations != Ints{1, 1} || !window.begin.empty())
        fail("TRANSPOSE_CONV has no dilation and no explicit padding");
    ValueId shape = source.indices(0);
    if (const auto sizes = window.channelsFirst ? draft.knownInts(shape) : std::nullopt; sizes && sizes->size() == 4)
        shape = draft.ints(permuted(*sizes, toChannelsLast));
    else if (window.channelsFirst)
        shape = draft.op("GATHER", {shape, draft.ints(toChannelsLast)});
    const ValueId filter = draft.transposed(source.input(1), {2, 0, 1, 3});
    return {inChannelsLast(source, source.input(2), [&](ValueId image) {
        return draft.op("TRANSPOSE_CONV", {shape, filter, image}, windowOptions(window), draft.type(image).dtype);
    })};
}

Tensors pool(const Source& source)
{
    const Params window = slidingWindow(source);
    if (window.kernel.empty())
        fail("it has no window");
    Attributes options = windowOptions(window);
    options.set("filter_height", window.kernel[0]);
    options.set("filter_width", window.kernel[1]);
    return {inChannelsLast(source, source.input(0), [&](ValueId image) {
        return source.draft.op(source.target,
                               {padded(source.draft, image, window, std::numeric_limits<float>::lowest())}, options);
    })};
}

Tensors matrixProduct(const Source& source)
{
    const auto operand = [&](std::size_t slot, bool transposes) {
        return transposes ? source.draft.transposed(source.input(slot), {1, 0}) : source.input(slot);
    };
    const ValueId input = operand(0, source.node.attributes.integer("transpose_a") != 0);
    const ValueId weights = operand(1, source.node.attributes.integer("transpose_b") == 0);
    return {source.draft.op("FULLY_CONNECTED", {input, weights, noValue})};
}

/// A vector with one entry a channel, shaped so that it broadcasts along the node's channel axis.
ValueId alongChannels(const Source& source, ValueId vector)
{
    if (!isChannelsFirst(source.node))
        return vector;
    const TensorType& input = source.draft.type(source.input(0));
    if (!input.ranked && source.node.op == "BiasAdd")
        fail("the rank of its input is not known");
    Shape shape(
        std::max<std::size_t>(input.ranked ? input.rank() : source.node.attributes.text("data_format").size(), 2) - 1,
        1);
    shape.front() = elementCount(source.draft.type(vector).shape).value_or(dynamicSize);
    if (!source.draft.type(vector).ranked)
        shape.front() = dynamicSize;
    return source.draft.reshaped(vector, shape);
}

Tensors biasAdd(const Source& source)
{
    return {source.draft.op("ADD", {source.input(0), alongChannels(source, source.input(1))})};
}

/// The factor and the shift of a batch normalization whose statistics are constant.
std::optional<std::pair<ValueId, ValueId>> foldedStatistics(const Source& source, double epsilon)
{
    std::vector<std::vector<float>> lists;
    for (const std::size_t slot : {1, 2, 3, 4}) {
        const auto constant = source.draft.foldable(source.input(slot));
        if (!constant || (slot > 1 && constant->size() != lists.front().size()))
            return std::nullopt;
        lists.push_back(constant->reals());
    }
    std::vector<float>& factors = lists[0];
    std::vector<float>& shifts = lists[1];
    for (std::size_t channel = 0; channel < factors.size(); ++channel) {
        factors[channel] = static_cast<float>(factors[channel] / std::sqrt(lists[3][channel] + epsilon));
        shifts[channel] -= lists[2][channel] * factors[channel];
    }
    const Shape shape{std::ssize(factors)};
    const ValueId factor = source.draft.add(floatConstant("", shape, factors));
    return std::pair(factor, source.draft.add(floatConstant("", shape, shifts)));
}

Tensors batchNorm(const Source& source)
{
    Draft& draft = source.draft;
    const auto epsilon = epsilonOf(source.node);
    if (!epsilon)
        fail("it is in training mode. Freeze the graph with is_training set to false");
    auto affine = foldedStatistics(source, *epsilon);
    if (!affine) {
        const ValueId variance = draft.op("ADD", {source.input(4), draft.scalar(static_cast<float>(*epsilon))});
        const ValueId factor = draft.op("MUL", {source.input(1), draft.op("RSQRT", {variance})});
        affine = {factor, draft.op("SUB", {source.input(2), draft.op("MUL", {source.input(3), factor})})};
    }
    const ValueId scaled = draft.op("MUL", {source.input(0), alongChannels(source, affine->first)});
    return {draft.op("ADD", {scaled, alongChannels(source, affine->second)})};
}

Tensors responseNormalization(const Source& source)
{
    const Attributes& settings = source.node.attributes;
    return {source.draft.op("LOCAL_RESPONSE_NORMALIZATION", {source.input(0)},
                            {{"radius", settings.integer("depth_radius", 5)},
                             {"bias", settings.real("bias", 1)},
                             {"alpha", settings.real("alpha", 1)},
                             {"beta", settings.real("beta", 0.5)}})};
}

} // namespace

std::vector<Translation> layerTranslations()
{
    return {
        {"Conv2D=CONV_2D DepthwiseConv2dNative=DEPTHWISE_CONV_2D", convolution},
        {"Conv2DBackpropInput", transposedConvolution},
        {"MaxPool=MAX_POOL_2D AvgPool=AVERAGE_POOL_2D", pool},
        {"MatMul", matrixProduct},
        {"BatchMatMul BatchMatMulV2 BatchMatMulV3",
         [](const Source& source) {
             return Tensors{source.draft.op("BATCH_MATMUL", source.inputs, source.copied("adj_x adj_y"))};
         }},
        {"BiasAdd", biasAdd, Takes::Numbers},
        {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", batchNorm},
        {"LRN", responseNormalization},
        {"TFLite_Detection_PostProcess", translateDetection},
        {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", translateFakeQuant},
    };
}

} // namespace graft::graphdef
