#pragma once

#include "core/graph/tensor.h"
#include "core/graph/value.h"

namespace graft {

/// How far apart two results may be.
struct Tolerance {
    /// For floats: this share of the tensor's largest magnitude, plus `absolute`.
    double relative = 0;
    double absolute = 0;
    /// For quantized tensors.
    double steps = 0;
    /// The share of indices, counts or booleans that may differ, as near ties do after rounding.
    double strays = 0;
};

inline constexpr Tolerance noTolerance{};
inline constexpr Tolerance stepRounding{.relative = 1e-4, .absolute = 1e-6};
/// Rounding errors grow on their way through a deep model.
inline constexpr Tolerance modelRounding{.relative = 1e-3, .absolute = 1e-6, .steps = 1, .strays = 1e-3};

/// How two results of one tensor differ.
struct Difference {
    /// In real numbers. Infinite if the shapes differ, or if only one side is finite somewhere.
    double largest = 0;
    double magnitude = 0;
    /// Of a quantized tensor; zero otherwise.
    double step = 0;
    double differingShare = 0;
    bool isFloat = false;

    bool isWithin(const Tolerance& tolerance) const;
};

bool hasNaN(const Tensor& tensor);
bool isFinite(const Tensor& tensor);
/// Whether it holds NaN, and no finite number.
bool hasNoNumber(const Tensor& tensor);

Difference differenceOf(const Tensor& before, const Quantization& beforeScale, const Tensor& after,
                        const Quantization& afterScale);

} // namespace graft
