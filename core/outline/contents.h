#pragma once

#include "core/outline/outline.h"
#include "core/outline/wiring.h"

namespace graft {

/// Says in a few words what a range of ops is made of.
class Contents {
public:
    Contents(const Outline& outline, const Wiring& wiring);

    /// "conv, depthwise, conv, add", or "attention, 8 dense, 2 layer norm".
    std::string of(PlaceRange range);

private:
    struct Word {
        std::string text;
        /// How much it tells about a block, from 0 for ops that only move data. Below that, it is not said.
        int weight = 0;
    };

    std::vector<Word> m_words;
    /// By place.
    std::vector<std::uint32_t> m_wordAt;
    /// By word. All are zero between calls.
    std::vector<std::uint32_t> m_counts;
};

} // namespace graft
