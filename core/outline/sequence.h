#pragma once

#include "core/outline/outline.h"
#include "core/outline/wiring.h"

namespace graft {

/// The ops of a graph in a topological order that follows from its wiring, not from its file. So copies of a block read
/// alike, and a branch is in one piece. Ops that only unpack weights are left out.
std::vector<NodeId> canonicalOrder(const Wiring& wiring);

/// By place, a number for the op's type, and for whether it depends on the inputs.
std::vector<std::uint32_t> tokensOf(const Outline& outline, const Wiring& wiring);

/// By place, how many activations are made before it and read at it or after. There is one more for the end.
std::vector<std::uint32_t> widthsOf(const Outline& outline, const Wiring& wiring);

} // namespace graft
