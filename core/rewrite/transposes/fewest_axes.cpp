#include "core/rewrite/transposes/fewest_axes.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include <utility>

namespace graft {
namespace {

/// The axes of the input that are larger than 1, in the order of the result.
Ints axesThatCount(const Shape& shape, Ints permutation)
{
    std::erase_if(permutation, [&](std::int64_t axis) { return shape[axis] == 1; });
    return permutation;
}

bool followsDirectly(const Shape& shape, std::int64_t earlier, std::int64_t later)
{
    return earlier < later &&
           std::all_of(shape.begin() + earlier + 1, shape.begin() + later, [](std::int64_t size) { return size == 1; });
}

/// From the sizes of a result, each with the axis of the input at which it starts.
FewestAxes fromOrigins(const Shape& result, const Ints& origins)
{
    Ints order = identityPermutation(origins.size());
    std::ranges::stable_sort(order, {}, [&](std::int64_t axis) { return origins[axis]; });
    return {permuted(result, order), inverse(order)};
}

} // namespace

FewestAxes withFewestAxes(const Shape& shape, const Ints& permutation)
{
    Shape result;
    Ints origins;
    std::int64_t previous = std::ssize(shape);
    for (const std::int64_t axis : axesThatCount(shape, permutation)) {
        if (!followsDirectly(shape, std::exchange(previous, axis), axis)) {
            result.push_back(1);
            origins.push_back(axis);
        }
        result.back() *= shape[axis];
    }
    return fromOrigins(result, origins);
}

std::optional<FewestAxes> reshapedFirst(const Shape& shape, const Ints& permutation, const Shape& target)
{
    const bool keepsBatch = dynamicCount(shape) == 1 && dynamicCount(target) == 1 && shape.front() < 0 &&
                            target.front() < 0 && permutation.front() == 0;
    if ((dynamicCount(shape) + dynamicCount(target) > 0 && !keepsBatch) || staticCount(shape) != staticCount(target) ||
        staticCount(shape) == 0)
        return std::nullopt;
    const Ints axes = axesThatCount(shape, permutation);
    auto next = axes.begin() + (keepsBatch ? 1 : 0);
    Ints origins;
    // The sizes so far on either side. Where they are equal, a new run of axes begins.
    std::int64_t taken = 1;
    std::int64_t given = 1;
    for (const std::int64_t size : target) {
        const bool begins = taken == given && size > 1;
        origins.push_back(begins ? *next : (origins.empty() ? 0 : origins.back()));
        given *= std::abs(size);
        for (bool isFirst = begins; taken < given; isFirst = false) {
            if (!isFirst && !followsDirectly(shape, *(next - 1), *next))
                return std::nullopt;
            taken *= shape[*next++];
        }
    }
    return fromOrigins(target, origins);
}

} // namespace graft
