#pragma once

#include "core/rewrite/clamp.h"

namespace graft {

/// The producer of a value, as it would be with a clamp fused into it.
struct Fusion {
    Op op;
    /// Why that is not possible, if it is not.
    std::string obstacle;
};

/// Empty unless the producer's kernel applies a fused activation. `reader` must be the only one to use the value.
std::optional<Fusion> fusionInto(const Graph& graph, ValueId id, NodeId reader, const Bounds& bounds);

} // namespace graft
