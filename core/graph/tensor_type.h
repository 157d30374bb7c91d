#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

enum class DType : std::uint8_t {
    Unknown,
    Float32,
    Float16,
    BFloat16,
    Float64,
    Float8E4M3,
    Float8E5M2,
    Int2,
    Int4,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt4,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Bool,
    Complex64,
    Complex128,
    String,
    Resource,
    Variant,
    Control, ///< No data: it stands for the end of an op that has no result.
};

std::string_view nameOf(DType dtype);
/// Zero for types whose elements have no fixed size.
int bitWidth(DType dtype);
bool isFloat(DType dtype);

struct IntegerRange {
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
};

/// The values that an integer type of at most 32 bits holds.
std::optional<IntegerRange> rangeOf(DType dtype);

using Ints = std::vector<std::int64_t>;
using Shape = Ints;

/// A dimension that is known only when the model runs.
inline constexpr std::int64_t dynamicSize = -1;

/// Empty if a dimension is dynamic, or the count is too large for any real tensor.
std::optional<std::int64_t> elementCount(const Shape& shape);
/// The product of the sizes that are static, or zero if that is too large.
std::int64_t staticCount(Shape shape);
int dynamicCount(const Shape& shape);
/// The shape with leading ones added, as broadcasting reads it.
Shape withRank(const Shape& shape, std::size_t rank);
/// Whether combining `operand` with a tensor of shape `target` is sure to leave that shape as it is.
bool broadcastsInto(const Shape& operand, const Shape& target);
/// "1×8×?×3", or "scalar".
std::string shapeText(const Shape& shape);

struct TensorType {
    DType dtype = DType::Float32;
    Shape shape;
    bool ranked = true;

    std::size_t rank() const { return shape.size(); }
    bool isStatic() const { return ranked && elementCount(shape).has_value(); }
    /// The size of a dense tensor of this type.
    std::optional<std::int64_t> byteCount() const;
    bool operator==(const TensorType&) const = default;
};

/// "float32 1×8×8×3".
std::string typeText(const TensorType& type);

} // namespace graft
