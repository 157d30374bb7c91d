#pragma once

#include "core/graph/ids.h"
#include "core/graph/native.h"

#include <optional>

namespace graft {

/// real = scale × (stored − zero point), for the whole tensor or for each index along one axis.
struct Quantization {
    std::vector<float> scales;
    Ints zeroPoints;
    std::int64_t axis = 0;
    /// The range that calibration recorded, if any.
    std::vector<float> min;
    std::vector<float> max;

    bool empty() const { return scales.empty(); }
    bool isPerAxis() const { return scales.size() > 1; }
    std::int64_t zeroPoint(std::size_t channel = 0) const
    {
        return zeroPoints.empty() ? 0 : zeroPoints[std::min(channel, zeroPoints.size() - 1)];
    }
    /// Whether equal stored numbers mean equal real ones.
    bool mapsLike(const Quantization& other) const
    {
        return scales == other.scales && (empty() || zeroPoints == other.zeroPoints) &&
               (!isPerAxis() || axis == other.axis);
    }
};

enum class Storage : std::uint8_t {
    Plain,
    Encoded,  ///< Sparse, block-quantized or kept in another file: `data` is not one number an element.
    Variable, ///< State that ops change in place.
    Carried,  ///< Written at the end of one turn of a loop, and read at the start of the next.
};

/// A tensor. One id holds the same contents in every snapshot of a history.
struct Value {
    std::string name;
    /// What is sure about the tensor. Rules rely on nothing else.
    TensorType type;
    /// The sizes that the file gives for a type with dynamic dimensions. They are a guess, and often wrong.
    Shape nominalShape;
    /// The file calls its shape static, but it follows an op whose result depends on the data.
    bool shapeIsGuess = false;
    Quantization quantization;
    std::optional<Buffer> data;
    Storage storage = Storage::Plain;
    /// Tensors that this one needs, such as the scales of its blocks.
    std::vector<ValueId> companions;
    /// The control edges of a constant or an input, in a format where those are nodes.
    std::vector<ValueId> controls;
    std::shared_ptr<const Native> native;

    bool isConstant() const { return data.has_value() && storage != Storage::Variable; }
    /// The type as the file declares it, for showing.
    TensorType declaredType() const { return shapeIsGuess ? TensorType{type.dtype, nominalShape, type.ranked} : type; }

    /// The shape with a size for every dynamic dimension.
    Shape concreteShape() const
    {
        Shape shape = type.shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] < 0)
                shape[axis] = nominalShape.size() == shape.size() && nominalShape[axis] >= 0 ? nominalShape[axis] : 1;
        }
        return shape;
    }
};

/// Ends the name of a tensor whose channels the quantizer has stretched, each in its own way.
inline constexpr std::string_view equalizedSuffix = "/equalized";

/// Whether two tensors store real numbers in the same way.
inline bool sameEncoding(const Value& first, const Value& second)
{
    return first.type.dtype == second.type.dtype &&
           (isFloat(first.type.dtype) || first.quantization.mapsLike(second.quantization));
}

} // namespace graft
