#pragma once

#include <cstddef>
#include <cstdint>

namespace graft {

/// Ids are local to one graph and stable along its history. They are never reused.
enum class NodeId : std::uint32_t {};
enum class ValueId : std::uint32_t {};

inline constexpr NodeId noNode{UINT32_MAX};
/// An optional input that is absent.
inline constexpr ValueId noValue{UINT32_MAX};

constexpr std::size_t indexOf(NodeId id)
{
    return static_cast<std::size_t>(id);
}

constexpr std::size_t indexOf(ValueId id)
{
    return static_cast<std::size_t>(id);
}

template <typename Id>
constexpr Id idAt(std::size_t index)
{
    return Id{static_cast<std::uint32_t>(index)};
}

} // namespace graft
