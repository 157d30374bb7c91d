#pragma once

#include "core/graph/graph.h"
#include "core/graph/tensor.h"

namespace graft {

/// Nothing says which sizes or indices a graph accepts, so a check tries these in turn until the original has run at
/// two sizes, or at its only one.
enum class InputStyle : std::uint8_t {
    Varied,   ///< A dynamic batch is doubled, and plain integers are between -8 and 8.
    Declared, ///< Dynamic dimensions are as the file has them, and plain integers are 0 or 1.
    Large,    ///< A dynamic batch is 1, other dynamic dimensions are 64, and plain integers are 1.
    Larger,   ///< Likewise with 96 or more, and the first sample lies between 1 and 2, so a cast gives no zero.
};

inline constexpr std::array inputStyles{InputStyle::Varied, InputStyle::Declared, InputStyle::Large,
                                        InputStyle::Larger};

Shape shapeFor(const Value& input, InputStyle style);

/// The bounds of the activations, and the numbers in a graph's small constants.
std::vector<float> boundsIn(const Graph& graph);

/// Seeded samples: one between 0 and 1, one widely spread, and one that sits on, just inside and well beyond each
/// of the bounds. Quantized tensors cover their whole range. Throws `Error` for a type that it cannot make.
std::vector<Sample> randomSamples(const std::vector<const Value*>& inputs, InputStyle style,
                                  const std::vector<float>& bounds);

/// Seeded float32 numbers that are spread evenly between two bounds. Other types are as in `InputStyle::Declared`.
Tensor uniformNoise(const Value& input, float low, float high, std::size_t seed);

} // namespace graft
