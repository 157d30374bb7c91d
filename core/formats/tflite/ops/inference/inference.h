#pragma once

#include "core/graph/node.h"
#include "core/graph/value.h"

#include <span>

/// The shapes of the results of builtin ops, from those of their inputs. Frozen graphs get theirs by translation.
namespace graft::tflite {

inline constexpr std::int64_t unknownNumber = INT64_MIN;

/// What is known of a tensor before the model runs.
struct Inferred {
    /// Empty if not even the rank is.
    std::optional<Shape> shape;
    /// The elements of a short list of integers, such as a shape. Some may be `unknownNumber`.
    std::optional<Ints> numbers;
};

Inferred inferredOf(const Value& value);

/// One entry for each output. Empty for an op whose shapes Graft does not know. Throws `Error` with the reason if
/// the inputs do not suit the op.
std::optional<std::vector<Inferred>> infer(const Node& node, std::span<const Inferred> inputs);

/// The evenly spaced elements that a slice takes along one axis.
struct Stride {
    std::int64_t first = unknownNumber;
    std::int64_t count = dynamicSize;
    std::int64_t step = 1;
};

/// For each axis of a STRIDED_SLICE's input, whatever its masks say. Empty unless all are known.
std::optional<std::vector<Stride>> stridesOf(const Node& node, std::span<const Inferred> inputs);

} // namespace graft::tflite
