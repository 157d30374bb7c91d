#pragma once

#include "core/graph/scales.h"
#include "core/graph/stored_numbers.h"

/// From constants to stored integers. The arithmetic is in float32, as in LiteRT's own quantizer.
namespace graft::quantize {

/// Like `Constant::reals`, and much quicker for float32.
std::vector<float> floatsOf(const Constant& constant);

/// Of its finite numbers.
Range rangeOf(const Constant& constant);

/// A constant in integers. Numbers beyond the type's range stop at its ends.
Value stored(const Constant& constant, DType dtype, Quantization quantization);

/// Symmetric int8 scales for weights, one for each index along an axis, or else one for all.
Quantization weightScales(const Constant& weights, std::optional<std::size_t> axis);

/// Gives a node another form of a constant. It takes the place of the old one if nothing else uses that.
void replaceConstant(Edit& edit, Node& node, std::size_t slot, Value constant);

} // namespace graft::quantize
