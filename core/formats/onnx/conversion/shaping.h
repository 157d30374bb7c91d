#pragma once

#include "core/formats/tflite/conversion/draft.h"

/// Small steps that many translations take. They use constants where sizes are static, and SHAPE where they are not.
namespace graft::onnx {

using tflite::Draft;
using tflite::Tensors;

/// Throws `RankUnknown` if the tensor has none.
const Shape& shapeOf(const Draft& draft, ValueId id);
/// Throws `Error` if a size from `first` on is dynamic.
const Shape& staticShapeOf(const Draft& draft, ValueId id, std::size_t first = 0);

/// For a translation that writes a constant with an entry for each index along an axis. Throws `Error` if that is too
/// long.
void requireListable(std::int64_t size);

ValueId scalarOf(Draft& draft, DType dtype, double number);
/// The int32 list of the sizes of some neighbouring axes.
ValueId sizesOf(Draft& draft, ValueId id, std::size_t first, std::size_t count = 1);
/// Lists of int32, one after the other.
ValueId joinedLists(Draft& draft, Tensors lists);
ValueId joined(Draft& draft, const Tensors& parts, std::size_t axis);
/// The same list as a constant, if its numbers are known.
ValueId settled(Draft& draft, ValueId list);

ValueId reshapedTo(Draft& draft, ValueId id, ValueId sizes);
/// With axes of size 1 at these places of the result, which ascend.
ValueId withAxes(Draft& draft, ValueId id, const Ints& axes);
ValueId withoutAxes(Draft& draft, ValueId id, const Ints& axes);
/// A list with one entry a channel, so that it broadcasts along one axis of a tensor of this rank.
ValueId alongAxis(Draft& draft, ValueId list, std::size_t axis, std::size_t rank);
ValueId sliced(Draft& draft, ValueId id, std::size_t axis, std::int64_t first, std::int64_t count);
/// `amounts` has a pair for each axis. Negative ones cut.
ValueId padded(Draft& draft, ValueId id, const Ints& amounts, ValueId border = noValue);
ValueId gathered(Draft& draft, ValueId id, std::size_t axis, const Ints& indices);
ValueId broadcastTo(Draft& draft, ValueId id, ValueId sizes);

/// 0, 1, 2… for each index along an axis, as int32.
ValueId positionsAlong(Draft& draft, ValueId id, std::size_t axis);
/// For each element of a matrix in the last two axes, its column minus its row.
ValueId diagonalsOf(Draft& draft, ValueId id);

/// Runs something that needs an axis to be the last, between transposes if it is not.
ValueId withAxisLast(Draft& draft, ValueId id, std::size_t axis, const std::function<ValueId(ValueId)>& run);
/// The permutation for that.
Ints movingLast(std::size_t axis, std::size_t rank);

} // namespace graft::onnx
