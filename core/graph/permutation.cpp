#include "core/graph/permutation.h"

#include <numeric>
#include <utility>

namespace graft {

Ints identityPermutation(std::size_t rank)
{
    Ints identity(rank);
    std::iota(identity.begin(), identity.end(), 0);
    return identity;
}

bool isIdentity(const Ints& permutation)
{
    return std::ranges::is_sorted(permutation);
}

Ints inverse(const Ints& permutation)
{
    Ints inverted(permutation.size());
    for (std::int64_t position = 0; const std::int64_t axis : permutation)
        inverted[axis] = position++;
    return inverted;
}

Ints permuted(const Ints& list, const Ints& permutation)
{
    Ints result(permutation.size());
    std::ranges::transform(permutation, result.begin(), [&](std::int64_t axis) { return list.at(axis); });
    return result;
}

Quantization permuted(Quantization quantization, const Ints& permutation)
{
    if (quantization.isPerAxis())
        quantization.axis = std::ranges::find(permutation, quantization.axis) - permutation.begin();
    return quantization;
}

Buffer permuted(const Buffer& data, const Shape& shape, std::size_t width, const Ints& permutation)
{
    Ints strides(shape.size());
    auto total = static_cast<std::int64_t>(width);
    for (std::size_t axis = shape.size(); axis-- > 0;)
        strides[axis] = std::exchange(total, total * shape[axis]);
    const Shape sizes = permuted(shape, permutation);
    strides = permuted(strides, permutation);

    std::vector<std::uint8_t> result(static_cast<std::size_t>(total));
    Ints position(shape.size());
    std::int64_t source = 0;
    for (std::size_t target = 0; target < result.size(); target += width) {
        std::memcpy(&result[target], data.data() + source, width);
        for (std::size_t axis = sizes.size(); axis-- > 0;) {
            source += strides[axis];
            if (++position[axis] < sizes[axis])
                break;
            source -= strides[axis] * std::exchange(position[axis], 0);
        }
    }
    return Buffer::of(std::move(result));
}

} // namespace graft
