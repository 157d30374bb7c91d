#pragma once

#include "core/formats/tflite/ops/inference/inference.h"
#include "core/graph/error.h"

namespace graft::tflite::inference {

/// Ends the inference of one node, and leaves the rank of its results open.
class RankUnknown : public std::exception {};

using Results = std::vector<Inferred>;

/// One node with what is known of its inputs.
struct Call {
    const Node& node;
    std::span<const Inferred> inputs;

    std::int64_t option(std::string_view name, std::int64_t fallback = 0) const;
    const Inferred& input(std::size_t slot) const;
    /// Throws `RankUnknown` if it is.
    const Shape& shape(std::size_t slot) const;
    /// The shape of an input that must have this rank.
    Shape shape(std::size_t slot, std::size_t rank) const;
    /// The elements of an input that must have this many, some perhaps unknown.
    Ints numbers(std::size_t slot, std::size_t count) const;
    /// Likewise, for a list of any length. Throws `RankUnknown` if its length is.
    Ints numbers(std::size_t slot) const;
    /// Throws `RankUnknown` unless every element is known.
    Ints known(std::size_t slot) const;
    /// An input that holds one axis of a tensor of this rank.
    std::size_t axis(std::size_t slot, std::size_t rank) const;
};

/// Counts a negative axis from the end.
std::size_t axisIn(std::int64_t axis, std::size_t rank);
/// A list of sizes as a shape.
Shape asShape(Ints sizes);
/// Two sizes that must be equal.
std::int64_t unified(std::int64_t first, std::int64_t second);
Shape unified(Shape first, const Shape& second);
Shape broadcast(const Shape& first, const Shape& second);
/// A size plus an amount, either of which may be unknown.
std::int64_t grown(std::int64_t size, std::int64_t amount);
/// A size times a factor, either of which may be unknown.
std::int64_t times(std::int64_t size, std::int64_t factor);
/// Fails unless the size is a multiple.
std::int64_t divided(std::int64_t size, std::int64_t divisor);

struct Formula {
    std::string_view names;
    Results (*results)(const Call&);
};

std::vector<Formula> arithmeticFormulas();
std::vector<Formula> imageFormulas();
std::vector<Formula> movementFormulas();
std::vector<Formula> sliceFormulas();

} // namespace graft::tflite::inference
