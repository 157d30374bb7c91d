#include "resources/sample.h"

#include "core/tflite/builder.h"

namespace graft {
namespace {

using tflite::Builder;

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
    const ValueId spatial = b.conv(x, {.channels = 0, .activation = "RELU6"});
    return b.map("ADD", {x, clamp(b, b.conv(spatial, {.channels = 16, .kernel = 1}), -1, 1)});
}

ValueId context(Builder& b, ValueId x)
{
    b.setScope("context");
    // No activation has these bounds, so this pair is a near miss.
    return clamp(b, b.conv(x, {.channels = 16, .stride = 2}), -2, 2);
}

ValueId upsampleByOnes(Builder& b, ValueId x)
{
    b.setScope("upsample");
    const Shape in = b.shape(x);
    const ValueId spread = b.reshape(x, {1, in[1], 1, in[2], 1, in[3]});
    return b.reshape(b.map("MUL", {spread, b.filled({1, 1, 2, 1, 2, in[3]}, 1)}), {1, 2 * in[1], 2 * in[2], in[3]});
}

ValueId maskHead(Builder& b, ValueId x)
{
    b.setScope("mask");
    return b.map("LOGISTIC", {b.conv(x, {.channels = 1})});
}

} // namespace

Model sampleModel()
{
    Builder b;
    const ValueId image = b.input({1, 64, 64, 3}, DType::Float32, {}, "image");
    const ValueId features = residualBlock(b, stem(b, image));
    const ValueId enlarged = upsampleByOnes(b, context(b, features));
    b.setScope("merge");
    return Model::of(b.finish({maskHead(b, b.concat({enlarged, features}, 3))}));
}

} // namespace graft
