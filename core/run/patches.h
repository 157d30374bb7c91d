#pragma once

#include "core/graph/tensor.h"

namespace graft {

/// Asks for a sample of what a layer's weights are multiplied with: windows of an image, or rows of a matrix.
struct PatchRequest {
    /// Among the summarized outputs.
    std::size_t slot = 0;
    std::size_t channels = 1;
    Ints window{1, 1};
    Ints dilations{1, 1};
    /// Windows may reach over the border, where they hold zeros.
    bool isPadded = false;
    /// Over all samples.
    std::size_t count = 0;

    static auto fields(auto& self)
    {
        return std::tie(self.slot, self.channels, self.window, self.dilations, self.isPadded, self.count);
    }
};

/// Up to `count` patches from all over a float32 tensor, each in the order of a filter: height, width, channels.
std::vector<float> patchesOf(const Tensor& tensor, const PatchRequest& request, std::size_t count, std::uint32_t seed);

} // namespace graft
