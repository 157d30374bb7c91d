#pragma once

#include "core/graph/op.h"

namespace graft {

/// The numbers that a FakeQuant rounds to. Its range is shifted so that zero is one of them.
struct FakeQuantGrid {
    float scale = 1;
    /// Not `1 / scale`, which rounds twice.
    float inverseScale = 1;
    /// The ends, in steps from zero.
    std::int64_t lowest = 0;
    std::int64_t highest = 0;

    float min() const { return static_cast<float>(lowest) * scale; }
    float max() const { return static_cast<float>(highest) * scale; }
    std::int64_t stepsOf(float number) const;
};

/// Empty if the range is not a valid one.
std::optional<FakeQuantGrid> gridOf(const FakeQuantRange& range, std::size_t channel = 0);

} // namespace graft
