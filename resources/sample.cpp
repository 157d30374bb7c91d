#include "resources/sample.h"

#include "core/formats/tflite/ops/builder.h"
#include "core/graph/constant.h"

namespace graft {
namespace {

using tflite::Builder;

const Ints toChannelsFirst{0, 3, 1, 2};
const Ints toChannelsLast{0, 2, 3, 1};

ValueId clamp(Builder& b, ValueId x, float low, float high)
{
    return b.map("MAXIMUM", {b.map("MINIMUM", {x, b.scalar(high)}), b.scalar(low)});
}

ValueId stem(Builder& b, ValueId image)
{
    b.setScope("stem");
    return clamp(b, b.conv(image, {.channels = 16, .stride = 2}), 0, 6);
}

ValueId residualBlock(Builder& b, ValueId x)
{
    b.setScope("block");
    const ValueId padded = b.pad(x, {0, 1, 1, 0}, {0, 1, 1, 0});
    const ValueId spatial = b.map("RELU6", {b.conv(padded, {.channels = 0, .valid = true})});
    return b.map("ADD", {x, clamp(b, b.conv(spatial, {.channels = 16, .kernel = 1}), -1, 1)});
}

ValueId dilatedConvolution(Builder& b, ValueId x)
{
    const Shape in = b.shape(x);
    const auto amounts = [&](std::int64_t each) { return b.tensor(int32Constant("amounts", {2, 2}, Ints(4, each))); };
    const ValueId blocks =
        b.op("SPACE_TO_BATCH_ND", {x, b.ints({2, 2}), amounts(2)}, {4, in[1] / 2 + 2, in[2] / 2 + 2, in[3]});
    return b.op("BATCH_TO_SPACE_ND", {b.conv(blocks, {.channels = 0, .valid = true}), b.ints({2, 2}), amounts(0)}, in);
}

ValueId context(Builder& b, ValueId x)
{
    b.setScope("context");
    // No activation has these bounds, so this pair is a near miss.
    x = dilatedConvolution(b, clamp(b, b.conv(x, {.channels = 16, .stride = 2}), -2, 2));

    b.setScope("context/norm");
    const ValueId scaled = b.map("MUL", {b.conv(x, {.channels = 16, .kernel = 1}), b.weights({16})});
    x = b.map("ADD", {scaled, b.map("NEG", {b.weights({16})})});

    b.setScope("context/swish");
    const ValueId gate = b.map("ADD", {x, b.scalar(3)}, Builder::fused("RELU6"));
    return b.map("MUL", {b.map("MUL", {x, gate}), b.scalar(1.0F / 6)});
}

ValueId upsampleByOnes(Builder& b, ValueId x)
{
    b.setScope("upsample");
    const Shape in = b.shape(x);
    const ValueId spread = b.reshape(x, {1, in[1], 1, in[2], 1, in[3]});
    return b.reshape(b.map("MUL", {spread, b.filled({1, 1, 2, 1, 2, in[3]}, 1)}), {1, 2 * in[1], 2 * in[2], in[3]});
}

/// As it comes from a framework that puts channels first.
ValueId merge(Builder& b, ValueId coarse, ValueId fine)
{
    b.setScope("merge");
    const ValueId both = b.concat({b.transpose(coarse, toChannelsFirst), b.transpose(fine, toChannelsFirst)}, 1);
    return b.transpose(b.map("PRELU", {both, b.halves({32, 1, 1}, std::vector(32, 0.25F))}), toChannelsLast);
}

ValueId maskHead(Builder& b, ValueId x)
{
    b.setScope("mask");
    const ValueId logits = b.map("MUL", {b.conv(x, {.channels = 4, .activation = "RELU"}), b.scalar(1)});
    const ValueId likelihoods = b.map("LOGISTIC", {b.reshape(logits, {1, 32, 32, 2, 2})});
    const ValueId sizes =
        b.node("SHAPE", {logits}, {{.type = {DType::Int32, {4}}}}, {{"out_type", Enumerator{2, "INT32"}}}).front();
    return b.op("RESHAPE", {likelihoods, sizes}, b.shape(logits));
}

ValueId classHead(Builder& b, ValueId x)
{
    b.setScope("classes");
    const ValueId pooled = b.transpose(b.reduce("MEAN", x, {1, 2}, true), toChannelsFirst);
    const ValueId tokens = b.reshape(b.reshape(pooled, {1, 32}), {1, 2, 16});
    const ValueId scores = b.op("FULLY_CONNECTED", {tokens, b.weights({5, 16}), b.weights({5})}, {2, 5});
    const ValueId kept = b.map("RELU", {b.reshape(scores, {1, 2, 5})});
    // Left over from training.
    b.map("LOG_SOFTMAX", {kept});
    return b.map("SOFTMAX", {kept}, {{"beta", 1.0}});
}

/// How far each pixel is from the mean colour, which passes through eight bits twice on its way.
ValueId contrast(Builder& b, ValueId image)
{
    b.setScope("contrast");
    ValueId mean = b.reduce("MEAN", image, {1, 2}, true);
    for (int trip = 0; trip < 2; ++trip)
        mean = b.convert("DEQUANTIZE", b.convert("QUANTIZE", mean, DType::Int8, {{1.0F / 128}, {0}}), DType::Float32);
    const Shape shape = b.shape(image);
    const ValueId offset = b.map("SUB", {image, b.op("BROADCAST_TO", {mean, b.ints(shape)}, shape)});
    return b.reduce("MEAN", b.map("MUL", {b.map("ABS", {offset}), b.map("ABS", {offset})}), {1, 2, 3}, false);
}

Model decoderModel()
{
    Builder b;
    const ValueId image = b.input({1, 64, 64, 3}, DType::Float32, {}, "image");
    b.setScope("encoder");
    const ValueId features = clamp(b, b.conv(image, {.channels = 16, .stride = 2}), 0, 6);
    const ValueId enlarged = upsampleByOnes(b, features);
    b.setScope("mask");
    return Model::of(b.finish({b.map("LOGISTIC", {b.conv(enlarged, {.channels = 1})})}));
}

/// Each convolution is between transposes, as a converter leaves those of a framework that puts channels first.
Model importedModel()
{
    Builder b;
    const auto layer = [&](ValueId x, std::int64_t stride) {
        return b.transpose(b.conv(b.transpose(x, toChannelsLast), {.channels = 16, .stride = stride}), toChannelsFirst);
    };
    b.setScope("stem");
    const ValueId first =
        b.map("RELU", {layer(b.transpose(b.input({1, 32, 32, 3}, DType::Float32, {}, "image"), toChannelsFirst), 2)});
    b.setScope("block");
    const ValueId sum = b.map("ADD", {first, layer(b.map("RELU", {layer(first, 1)}), 1)});
    b.setScope("head");
    const ValueId pooled = b.reduce("MEAN", sum, {2, 3}, false);
    return Model::of(b.finish({b.op("FULLY_CONNECTED", {pooled, b.weights({10, 16}), b.weights({10})}, {1, 10})}));
}

Model classifierModel()
{
    Builder b;
    ValueId x = b.input({1, 96, 96, 3}, DType::Float32, {}, "image");
    b.setScope("features");
    x = b.conv(x, {.channels = 8, .stride = 2, .activation = "RELU6"});
    x = b.conv(x, {.channels = 0, .stride = 2, .activation = "RELU6"});
    x = b.conv(x, {.channels = 16, .kernel = 1, .activation = "RELU6"});
    b.setScope("logits");
    x = b.conv(b.reduce("MEAN", x, {1, 2}, true), {.channels = 10, .kernel = 1});
    x = b.op("SQUEEZE", {x}, {1, 10}, {{"squeeze_dims", Ints{1, 2}}});
    return Model::of(b.finish({b.map("SOFTMAX", {x}, {{"beta", 1.0}})}));
}

} // namespace

const std::vector<SampleModel>& sampleModels()
{
    static const std::vector<SampleModel> samples{
        {"decoder.tflite", "A clumsy decoder",
         "A min/max pair that is really a ReLU6, and a multiply by ones that is really an upsampling. Start here.",
         decoderModel},
        {"imported.tflite", "An import full of transposes",
         "Its converter put a transpose on each side of every convolution. One step cancels them all.", importedModel},
        {"classifier.tflite", "A classifier that the GPU refuses",
         "One SQUEEZE keeps it off a phone's GPU. With a target, Graft lowers what that target refuses.",
         classifierModel, "gpu"},
        {"", "Most patterns at once", "A segmentation network with most of what Optimize looks for.", sampleModel},
    };
    return samples;
}

Model sampleModel()
{
    Builder b;
    const ValueId image = b.input({1, 64, 64, 3}, DType::Float32, {}, "image");
    const ValueId features = residualBlock(b, stem(b, image));
    const ValueId merged = merge(b, upsampleByOnes(b, context(b, features)), features);
    return Model::of(b.finish({maskHead(b, merged), classHead(b, merged), contrast(b, image)}));
}

} // namespace graft
