#pragma once

#include "core/graph/buffer.h"
#include "core/graph/error.h"

#include <string>
#include <type_traits>

/// Messages between Graft and its worker. Both are one build on one machine, so numbers travel as they are.
/// A struct takes part by listing its members in `static auto fields(auto& self)`.
namespace graft::wire {

template <typename Item>
concept Listed = requires(Item& item) { Item::fields(item); };

template <typename Item>
concept Number = std::is_arithmetic_v<Item> || std::is_enum_v<Item>;

template <typename Item>
void put(std::string& message, const Item& item)
{
    if constexpr (Number<Item>) {
        message.append(reinterpret_cast<const char*>(&item), sizeof item);
    } else if constexpr (Listed<Item>) {
        std::apply([&](const auto&... field) { (put(message, field), ...); }, Item::fields(item));
    } else {
        put(message, item.size());
        if constexpr (std::is_same_v<Item, Buffer>) {
            message.append(item.text());
        } else {
            for (const auto& element : item)
                put(message, element);
        }
    }
}

inline Buffer takeBytes(Buffer& rest, std::size_t count)
{
    if (count > rest.size())
        fail("a message from the worker is cut off");
    Buffer taken = rest.slice(0, count);
    rest = rest.slice(count, rest.size() - count);
    return taken;
}

template <typename Item>
void take(Buffer& rest, Item& item)
{
    if constexpr (Number<Item>) {
        item = takeBytes(rest, sizeof item).template load<Item>(0);
    } else if constexpr (Listed<Item>) {
        std::apply([&](auto&... field) { (take(rest, field), ...); }, Item::fields(item));
    } else {
        std::size_t count = 0;
        take(rest, count);
        if constexpr (std::is_same_v<Item, Buffer>) {
            item = takeBytes(rest, count);
        } else {
            for (item.clear(); item.size() < count;) {
                item.push_back({});
                take(rest, item.back());
            }
        }
    }
}

template <typename Item>
std::string encode(const Item& item)
{
    std::string message;
    put(message, item);
    return message;
}

template <typename Item>
Item decode(Buffer message)
{
    Item item{};
    take(message, item);
    return item;
}

} // namespace graft::wire
