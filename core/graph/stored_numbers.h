#pragma once

#include "core/graph/constant.h"
#include "core/graph/tensor.h"

namespace graft {

/// How many elements lie between two neighbours along an axis.
std::size_t strideOf(const Shape& shape, std::int64_t axis);

bool canStoreNumbersAs(DType dtype);
/// A constant like another, that holds these real numbers as well as its type and scales can. Numbers beyond their
/// range stop at its ends. The arithmetic is in float32, as in LiteRT's own quantizer.
Value storedNumbers(const Value& like, const std::vector<float>& numbers, DType dtype, Quantization quantization);
/// The numbers in the type and with the scales of `like`, which has their shape. Whole numbers keep their value, and
/// others become the nearest that it has. Throws `Error` naming the first number that does not fit.
Buffer storedExactly(const Tensor& numbers, const Value& like);

} // namespace graft
