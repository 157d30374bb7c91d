#pragma once

#include "core/graph/edit.h"

/// Between ranges of real numbers and the scales that store them. The arithmetic is that of LiteRT's own quantizer.
namespace graft {

struct Range {
    float min = 0;
    float max = 0;

    bool operator==(const Range&) const = default;
};

/// Scales below this make kernels underflow.
inline constexpr float smallestScale = 1e-20F;

Range united(const Range& first, const Range& second);
/// What the file records for a tensor. Where it records several, the range spans them all.
std::optional<Range> storedRange(const Value& value);
/// The numbers that a type reaches with one scale.
Range representedBy(const Quantization& scale, DType dtype);

/// With the largest magnitude at this many steps from zero.
Quantization symmetricOver(const Range& range, float steps);
/// Asymmetric in 8 bits, and symmetric in 16. The range is made to include zero.
Quantization activationOver(const Range& range, DType dtype);

/// The value with another element type, free of what its file recorded for the old one.
Value withType(Value value, DType dtype, Quantization quantization);
/// Computes one tensor from another with a Quantize, or with a Dequantize if it is float.
void addConversion(Edit& edit, ValueId from, ValueId to);

/// Whether it is float32, or integers that one scale makes real numbers of.
bool holdsRealNumbers(const Value& value);
/// Whether one QUANTIZE or DEQUANTIZE does it.
bool convertsDirectly(DType from, DType to);
/// Like `addConversion`, but through float where it takes two.
void addConversions(Edit& edit, ValueId from, ValueId to);

} // namespace graft
