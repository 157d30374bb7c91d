#pragma once

#include "core/outline/outline.h"

#include <span>

namespace graft {

/// A range that is the same ops over and over. Its last copy may be cut short.
struct Repeat {
    PlaceRange range;
    Place period = 0;

    Place copies() const { return range.size() / period; }
};

/// Those within a range that are worth a stack, the best first. They may overlap.
std::vector<Repeat> repeatsIn(std::span<const std::uint32_t> tokens, PlaceRange range);

std::uint64_t hashOf(std::span<const std::uint32_t> tokens, PlaceRange range);

} // namespace graft
