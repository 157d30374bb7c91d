#pragma once

#include "core/graph/buffer.h"
#include "core/graph/error.h"

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

/// Messages between Graft and its worker. Both are one build on one machine, so numbers travel as they are.
/// A struct takes part by listing its members in `static auto fields(auto& self)`.
namespace graft::wire {

template <typename Item>
concept Listed = requires(Item& item) { Item::fields(item); };

template <typename Item>
concept Number = std::is_arithmetic_v<Item> || std::is_enum_v<Item>;

/// Such a list travels in one piece.
template <typename Item>
concept NumberList = requires(Item& item) { item.data(); } && Number<typename Item::value_type>;

/// Bytes that leave in pieces, and arrive as one aligned piece.
struct Scattered {
    std::vector<Buffer> pieces;
};

/// A message on its way out. It points at large buffers rather than copy them.
class Outgoing {
public:
    void append(const char* bytes, std::size_t count) { m_text.append(bytes, count); }
    void append(const Buffer& bytes)
    {
        if (bytes.size() < largestPage) {
            m_text += bytes.text();
            return;
        }
        m_before += m_text.size() + bytes.size();
        m_pieces.push_back(Buffer::ofText(m_text));
        m_pieces.push_back(bytes);
        m_text.clear();
    }

    /// Many pieces begin at a page, so that they keep their places within theirs.
    void append(const Scattered& bytes)
    {
        constexpr std::size_t forKernels = 64;
        std::array<std::size_t, 2> header{};
        auto& [padding, size] = header;
        padding = (0 - m_before - m_text.size() - sizeof header) % (bytes.pieces.size() > 1 ? largestPage : forKernels);
        for (const Buffer& piece : bytes.pieces)
            size += piece.size();
        m_text.append(reinterpret_cast<const char*>(header.data()), sizeof header).append(padding, '\0');
        for (const Buffer& piece : bytes.pieces)
            append(piece);
    }

    std::vector<Buffer> pieces() &&
    {
        m_pieces.push_back(Buffer::ofText(m_text));
        return std::move(m_pieces);
    }

private:
    static constexpr std::size_t largestPage = 1 << 16;

    std::vector<Buffer> m_pieces;
    std::size_t m_before = 0;
    std::string m_text;
};

/// `message` is a string or an `Outgoing`.
template <typename Item>
void put(auto& message, const Item& item)
{
    if constexpr (Number<Item>) {
        message.append(reinterpret_cast<const char*>(&item), sizeof item);
    } else if constexpr (std::is_same_v<Item, Scattered>) {
        message.append(item);
    } else if constexpr (Listed<Item>) {
        std::apply([&](const auto&... field) { (put(message, field), ...); }, Item::fields(item));
    } else {
        put(message, item.size());
        if constexpr (std::is_same_v<Item, Buffer>) {
            if constexpr (requires { message.append(item); })
                message.append(item);
            else
                message.append(item.text());
        } else if constexpr (NumberList<Item>) {
            message.append(reinterpret_cast<const char*>(item.data()), item.size() * sizeof item[0]);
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
    } else if constexpr (std::is_same_v<Item, Scattered>) {
        const Buffer header = takeBytes(rest, 2 * sizeof(std::size_t));
        takeBytes(rest, header.load<std::size_t>(0));
        item.pieces = {takeBytes(rest, header.load<std::size_t>(sizeof(std::size_t)))};
    } else if constexpr (Listed<Item>) {
        std::apply([&](auto&... field) { (take(rest, field), ...); }, Item::fields(item));
    } else {
        std::size_t count = 0;
        take(rest, count);
        if constexpr (std::is_same_v<Item, Buffer>) {
            item = takeBytes(rest, count);
        } else if constexpr (NumberList<Item>) {
            const Buffer bytes = takeBytes(rest, std::min(count, rest.size() + 1) * sizeof item[0]);
            item.resize(count);
            std::ranges::copy(bytes.text(), reinterpret_cast<char*>(item.data()));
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

/// The same message, without a copy of what is large in it.
template <typename Item>
std::vector<Buffer> piecesOf(const Item& item)
{
    Outgoing message;
    put(message, item);
    return std::move(message).pieces();
}

template <typename Item>
Item decode(Buffer message)
{
    Item item{};
    take(message, item);
    return item;
}

} // namespace graft::wire
