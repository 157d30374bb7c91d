#include "core/run/patches.h"

#include <random>

namespace graft {

std::vector<float> patchesOf(const Tensor& tensor, const PatchRequest& request, std::size_t count, std::uint32_t seed)
{
    const std::size_t pixelBytes = request.channels * sizeof(float);
    const std::size_t pixels = tensor.data.size() / pixelBytes;
    const Ints& window = request.window;
    const bool isImage = window != Ints{1, 1};
    if (isImage && (tensor.shape.size() != 4 || tensor.shape[3] != static_cast<std::int64_t>(request.channels)))
        return {};
    const std::int64_t height = isImage ? tensor.shape[1] : 1;
    const std::int64_t width = isImage ? tensor.shape[2] : 1;
    const auto startOf = [&](std::int64_t center, std::size_t axis, std::int64_t size) {
        const std::int64_t reach = (window[axis] - 1) * request.dilations[axis];
        const std::int64_t start = center - reach / 2;
        return request.isPadded ? start : std::max<std::int64_t>(0, std::min(start, size - 1 - reach));
    };
    count = std::min(count, pixels);
    std::vector<float> patches(count * static_cast<std::size_t>(window[0] * window[1]) * request.channels);
    std::minstd_rand random(seed * 7919 + 1);
    float* next = patches.data();
    for (std::size_t index = 0; index < count; ++index) {
        const auto pixel = static_cast<std::int64_t>(index * pixels / count + random() % (pixels / count));
        const std::int64_t corner = pixel - pixel % (height * width);
        const std::int64_t top = startOf(pixel / width % height, 0, height);
        const std::int64_t left = startOf(pixel % width, 1, width);
        for (std::int64_t tap = 0; tap < window[0] * window[1]; ++tap, next += request.channels) {
            const std::int64_t row = top + tap / window[1] * request.dilations[0];
            const std::int64_t column = left + tap % window[1] * request.dilations[1];
            if (row >= 0 && row < height && column >= 0 && column < width)
                std::memcpy(next,
                            tensor.data.data() + static_cast<std::size_t>(corner + row * width + column) * pixelBytes,
                            pixelBytes);
        }
    }
    return patches;
}

} // namespace graft
