#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace graft::layout {

/// The numbers below a count, grouped by a key and ascending within each group. It takes two allocations in all.
class Buckets {
public:
    Buckets() = default;

    template <typename KeyOf>
    Buckets(std::size_t keyCount, std::size_t itemCount, KeyOf keyOf) : m_starts(keyCount + 1), m_items(itemCount)
    {
        for (std::size_t item = 0; item < itemCount; ++item)
            ++m_starts[static_cast<std::size_t>(keyOf(item))];
        std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
        for (std::size_t item = itemCount; item-- > 0;)
            m_items[--m_starts[static_cast<std::size_t>(keyOf(item))]] = item;
    }

    std::span<const std::size_t> operator[](std::size_t key) const
    {
        return std::span(m_items).subspan(m_starts[key], m_starts[key + 1] - m_starts[key]);
    }

private:
    std::vector<std::size_t> m_starts;
    std::vector<std::size_t> m_items;
};

} // namespace graft::layout
