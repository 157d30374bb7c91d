#pragma once

#include <cstdint>
#include <functional>

namespace graft {

/// Tells how much of some work is done. It is called on the thread that works.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// For a part of the work, which is that from `first` to `last` of `total`.
inline Progress partOf(Progress whole, std::int64_t first, std::int64_t last, std::int64_t total)
{
    return [whole = std::move(whole), first, last, total](std::int64_t done, std::int64_t size) {
        if (whole && size > 0)
            whole(first * size + (last - first) * done, total * size);
    };
}

} // namespace graft
