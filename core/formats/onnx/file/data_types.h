#pragma once

#include "core/graph/tensor_type.h"

#include <algorithm>
#include <array>

/// ONNX's codes for the types of elements. The worker needs them too, and links nothing else of the format.
namespace graft::onnx {

inline constexpr auto dataTypes = [] {
    using enum DType;
    return std::array{Unknown,  Float32,    UInt8,   Int8,       UInt16,  Int16,  Int32,     Int64,
                      String,   Bool,       Float16, Float64,    UInt32,  UInt64, Complex64, Complex128,
                      BFloat16, Float8E4M3, Unknown, Float8E5M2, Unknown, UInt4,  Int4};
}();

inline DType dtypeOf(std::int64_t code)
{
    return code >= 0 && code < std::ssize(dataTypes) ? dataTypes.at(static_cast<std::size_t>(code)) : DType::Unknown;
}

/// Zero if ONNX has no such type.
inline int codeOf(DType dtype)
{
    return static_cast<int>((std::ranges::find(dataTypes, dtype) - dataTypes.begin()) % std::ssize(dataTypes));
}

} // namespace graft::onnx
