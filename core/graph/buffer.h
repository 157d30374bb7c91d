#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace graft {

/// Immutable bytes that keep their owner, such as a mapped file, alive. They may be unaligned.
class Buffer {
public:
    Buffer() = default;
    Buffer(std::shared_ptr<const void> owner, std::span<const std::uint8_t> bytes)
        : m_owner(std::move(owner)), m_bytes(bytes)
    {
    }

    template <typename Item>
    static Buffer of(std::vector<Item> items)
    {
        const auto owner = std::make_shared<const std::vector<Item>>(std::move(items));
        return {owner, {reinterpret_cast<const std::uint8_t*>(owner->data()), owner->size() * sizeof(Item)}};
    }

    static Buffer ofText(std::string_view text) { return of(std::vector<char>(text.begin(), text.end())); }

    const std::uint8_t* data() const { return m_bytes.data(); }
    std::size_t size() const { return m_bytes.size(); }
    bool empty() const { return m_bytes.empty(); }
    std::span<const std::uint8_t> bytes() const { return m_bytes; }
    std::string_view text() const { return {reinterpret_cast<const char*>(data()), size()}; }
    Buffer slice(std::size_t offset, std::size_t count) const { return {m_owner, m_bytes.subspan(offset, count)}; }

    /// The item that starts at a byte offset, which the caller has checked.
    template <typename Item>
    Item load(std::size_t offset) const
    {
        Item item;
        std::memcpy(&item, data() + offset, sizeof item);
        return item;
    }

    bool operator==(const Buffer& other) const
    {
        return size() == other.size() && (data() == other.data() || text() == other.text());
    }

private:
    std::shared_ptr<const void> m_owner;
    std::span<const std::uint8_t> m_bytes;
};

} // namespace graft
