#pragma once

#include "core/graph/graph.h"

#include <limits>

/// Minimum, Maximum and the ReLU family are all clamps, and two clamps in a row are one.
namespace graft {

struct Bounds {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();

    bool operator==(const Bounds&) const = default;
};

/// The bounds as the kernels compare them: rounded to the tensor's steps, and cut to its type's range.
Bounds storedBounds(const Bounds& bounds, const Value& tensor);

/// The one clamp that does what both do; empty if they leave no range.
std::optional<Bounds> combined(const Bounds& first, const Bounds& second);

/// A ReLU, as an op of its own and, if it has that form, fused into another.
struct ReluForm {
    Kind kind;
    std::optional<Activation> fused;
    Bounds bounds;
    std::string_view name;
};

const ReluForm* reluOfKind(Kind kind);
const ReluForm* reluOfActivation(Activation activation);
/// The ReLU that gives the same stored numbers as these bounds do, on a tensor stored like this one.
const ReluForm* reluWithBounds(const Bounds& bounds, const Value& tensor);

struct Clamp {
    ValueId input = noValue;
    Bounds bounds;
    /// Why the node does more than clamp, if it does.
    std::string obstacle;
};

/// Empty unless the node is a ReLU, a Clip, or a Minimum or Maximum with one constant operand.
std::optional<Clamp> clampOf(const Graph& graph, NodeId id);

} // namespace graft
