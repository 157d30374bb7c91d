#pragma once

#include "core/rewrite/clamp.h"

namespace graft {

/// An op that only repeats its input along some axes: a broadcast Mul by ones, or a Pack of one tensor with itself.
struct Repetition {
    ValueId input = noValue;
    /// The shape of the result, and which of its axes hold copies.
    Shape shape;
    std::vector<bool> repeats;
    /// The fused activation that it applies too, if any.
    const ReluForm* relu = nullptr;
    /// Why it does more than that, if it does.
    std::string obstacle;
};

std::optional<Repetition> repetitionOf(const Graph& graph, NodeId id);

} // namespace graft
