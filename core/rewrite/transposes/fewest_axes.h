#pragma once

#include "core/graph/tensor_type.h"

namespace graft {

/// A transpose of a tensor of some shape.
struct FewestAxes {
    Shape shape;
    Ints permutation;
};

/// The same move without the axes of size 1, and with axes that stay neighbours joined. The shape must be static.
FewestAxes withFewestAxes(const Shape& shape, const Ints& permutation);

/// For RESHAPE(TRANSPOSE(x of `shape`, `permutation`), `target`): the reshape and then the transpose that give the
/// same. Empty if it joins axes that are not neighbours in x. A first size may be dynamic on both sides.
std::optional<FewestAxes> reshapedFirst(const Shape& shape, const Ints& permutation, const Shape& target);

} // namespace graft
