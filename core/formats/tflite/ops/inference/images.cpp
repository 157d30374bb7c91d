// Ops over the height and width of an image.

#include "core/formats/tflite/ops/inference/call.h"

namespace graft::tflite::inference {
namespace {

/// `letter` names the axis in the options: d, h or w.
std::int64_t windowCount(const Call& call, std::int64_t size, std::int64_t kernel, char letter)
{
    const std::int64_t stride = call.option(fmt::format("stride_{}", letter));
    const std::int64_t dilation = call.option(fmt::format("dilation_{}_factor", letter), 1);
    if (stride <= 0 || dilation <= 0 || kernel == 0)
        fail("its strides, dilations and window must be positive");
    const bool isSame = call.option("padding") == 0;
    if (size < 0 || (kernel < 0 && !isSame))
        return dynamicSize;
    const std::int64_t reach = isSame ? 1 : (kernel - 1) * dilation + 1;
    if (size < reach)
        fail("its window of {} is larger than its input of {}", reach, size);
    return (size - reach) / stride + 1;
}

Results slid(const Call& call, std::int64_t height, std::int64_t width, std::int64_t channels)
{
    const Shape image = call.shape(0, 4);
    return {
        {Shape{image[0], windowCount(call, image[1], height, 'h'), windowCount(call, image[2], width, 'w'), channels}}};
}

Results convolution(const Call& call)
{
    const Shape filter = call.shape(1, 4);
    const std::int64_t depth = call.shape(0, 4)[3];
    const bool isDepthwise = call.node.kind == Kind::DepthwiseConv;
    if (depth > 0 && filter[3] > 0 && (isDepthwise ? filter[3] % depth : depth % filter[3]) != 0)
        fail("its filter of {} does not suit {} channels", shapeText(filter), depth);
    return slid(call, filter[1], filter[2], filter[isDepthwise ? 3 : 0]);
}

Results volumeConvolution(const Call& call)
{
    const Shape volume = call.shape(0, 5);
    const Shape filter = call.shape(1, 5);
    unified(volume[4], filter[3]);
    return {
        {Shape{volume[0], windowCount(call, volume[1], filter[0], 'd'), windowCount(call, volume[2], filter[1], 'h'),
               windowCount(call, volume[3], filter[2], 'w'), filter[4]}}};
}

Results transposedConvolution(const Call& call)
{
    const Shape filter = call.shape(1, 4);
    const Shape image = call.shape(2, 4);
    const Shape result = unified(asShape(call.numbers(0, 4)), {image[0], dynamicSize, dynamicSize, filter[0]});
    unified(image[3], filter[3]);
    return {{result}};
}

Results pool(const Call& call)
{
    return slid(call, call.option("filter_height"), call.option("filter_width"), call.shape(0, 4)[3]);
}

Results resize(const Call& call)
{
    const Shape image = call.shape(0, 4);
    const Shape size = asShape(call.numbers(1, 2));
    return {{Shape{image[0], size[0], size[1], image[3]}}};
}

Results betweenSpaceAndBatch(const Call& call)
{
    const Ints blocks = call.numbers(1);
    if (blocks.size() != 1 && blocks.size() != 2)
        fail("it needs a block of 1 or 2 dimensions");
    const Ints borders = call.numbers(2, 2 * blocks.size());
    Shape shape = call.shape(0, blocks.size() + 2);
    const auto negated = [](std::int64_t amount) { return amount == unknownNumber ? amount : -amount; };
    for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
        std::int64_t& size = shape[axis + 1];
        if (call.node.kind == Kind::SpaceToBatch) {
            size = divided(grown(grown(size, borders[2 * axis]), borders[2 * axis + 1]), blocks[axis]);
            shape[0] = times(shape[0], blocks[axis]);
        } else {
            size = grown(grown(times(size, blocks[axis]), negated(borders[2 * axis])), negated(borders[2 * axis + 1]));
            shape[0] = divided(shape[0], blocks[axis]);
        }
    }
    return {{shape}};
}

Results betweenSpaceAndDepth(const Call& call)
{
    const Shape image = call.shape(0, 4);
    const std::int64_t block = call.option("block_size");
    const bool deepens = call.node.op == "SPACE_TO_DEPTH";
    const auto side = deepens ? divided : times;
    const auto depth = deepens ? times : divided;
    return {{Shape{image[0], side(image[1], block), side(image[2], block), depth(image[3], block * block)}}};
}

} // namespace

std::vector<Formula> imageFormulas()
{
    return {
        {"CONV_2D DEPTHWISE_CONV_2D", convolution},
        {"CONV_3D", volumeConvolution},
        {"TRANSPOSE_CONV", transposedConvolution},
        {"MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D", pool},
        {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", resize},
        {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", betweenSpaceAndBatch},
        {"SPACE_TO_DEPTH DEPTH_TO_SPACE", betweenSpaceAndDepth},
    };
}

} // namespace graft::tflite::inference
