#pragma once

#include "core/graph/value.h"

/// Orders of axes, as a Transpose takes them: axis `i` of the result is axis `permutation[i]` of the input.
namespace graft {

/// Between the two layouts of an image.
inline const Ints toChannelsFirst{0, 3, 1, 2};
inline const Ints toChannelsLast{0, 2, 3, 1};

Ints identityPermutation(std::size_t rank);
bool isIdentity(const Ints& permutation);
Ints inverse(const Ints& permutation);
/// A list with one entry an axis, as it is after the Transpose. Of two permutations, it gives their composition.
Ints permuted(const Ints& list, const Ints& permutation);
Quantization permuted(Quantization quantization, const Ints& permutation);
/// Reorders the elements of a dense array, each of `width` bytes.
Buffer permuted(const Buffer& data, const Shape& shape, std::size_t width, const Ints& permutation);

} // namespace graft
