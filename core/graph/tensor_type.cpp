#include "core/graph/tensor_type.h"

#include <algorithm>
#include <array>

namespace graft {
namespace {

enum class Number { Other, Float, Signed, Unsigned };

struct DTypeFacts {
    std::string_view name;
    int bits;
    Number number;
};

// In the order of DType.
constexpr std::array<DTypeFacts, 25> dtypeFacts{{
    {"unknown", 0, Number::Other},     {"float32", 32, Number::Float},   {"float16", 16, Number::Float},
    {"bfloat16", 16, Number::Float},   {"float64", 64, Number::Float},   {"float8_e4m3fn", 8, Number::Float},
    {"float8_e5m2", 8, Number::Float}, {"int2", 2, Number::Signed},      {"int4", 4, Number::Signed},
    {"int8", 8, Number::Signed},       {"int16", 16, Number::Signed},    {"int32", 32, Number::Signed},
    {"int64", 64, Number::Signed},     {"uint4", 4, Number::Unsigned},   {"uint8", 8, Number::Unsigned},
    {"uint16", 16, Number::Unsigned},  {"uint32", 32, Number::Unsigned}, {"uint64", 64, Number::Unsigned},
    {"bool", 8, Number::Other},        {"complex64", 64, Number::Other}, {"complex128", 128, Number::Other},
    {"string", 0, Number::Other},      {"resource", 0, Number::Other},   {"variant", 0, Number::Other},
    {"control", 0, Number::Other},
}};

const DTypeFacts& factsOf(DType dtype)
{
    return dtypeFacts.at(static_cast<std::size_t>(dtype));
}

} // namespace

std::string_view nameOf(DType dtype)
{
    return factsOf(dtype).name;
}

int bitWidth(DType dtype)
{
    return factsOf(dtype).bits;
}

bool isFloat(DType dtype)
{
    return factsOf(dtype).number == Number::Float;
}

std::optional<IntegerRange> rangeOf(DType dtype)
{
    const DTypeFacts& facts = factsOf(dtype);
    if (facts.bits > 32 || (facts.number != Number::Signed && facts.number != Number::Unsigned))
        return std::nullopt;
    const std::int64_t count = std::int64_t{1} << facts.bits;
    return facts.number == Number::Signed ? IntegerRange{-count / 2, count / 2 - 1} : IntegerRange{0, count - 1};
}

std::optional<std::int64_t> elementCount(const Shape& shape)
{
    // Leaves room to multiply by the widest element without overflow.
    constexpr std::int64_t limit = std::int64_t{1} << 55;
    std::int64_t count = 1;
    for (const std::int64_t size : shape) {
        if (size < 0 || (size > 0 && count > limit / size))
            return std::nullopt;
        count *= size;
    }
    return count;
}

std::int64_t staticCount(Shape shape)
{
    std::erase(shape, dynamicSize);
    return elementCount(shape).value_or(0);
}

int dynamicCount(const Shape& shape)
{
    return static_cast<int>(std::ranges::count(shape, dynamicSize));
}

Shape withRank(const Shape& shape, std::size_t rank)
{
    Shape padded(std::max(rank, shape.size()), 1);
    std::copy(shape.rbegin(), shape.rend(), padded.rbegin());
    return padded;
}

bool broadcastsInto(const Shape& operand, const Shape& target)
{
    return operand.size() <= target.size() &&
           std::equal(operand.rbegin(), operand.rend(), target.rbegin(),
                      [](std::int64_t size, std::int64_t into) { return size == 1 || (size == into && size >= 0); });
}

std::string shapeText(const Shape& shape)
{
    std::string text;
    for (const std::int64_t size : shape) {
        if (!text.empty())
            text += "×";
        text += size < 0 ? "?" : std::to_string(size);
    }
    return shape.empty() ? "scalar" : text;
}

std::optional<std::int64_t> TensorType::byteCount() const
{
    const auto count = elementCount(shape);
    if (!ranked || !count || bitWidth(dtype) == 0)
        return std::nullopt;
    return (*count * bitWidth(dtype) + 7) / 8;
}

std::string typeText(const TensorType& type)
{
    const std::string name(nameOf(type.dtype));
    return type.ranked ? name + " " + shapeText(type.shape) : name;
}

} // namespace graft
