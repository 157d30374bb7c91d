#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace graft {

/// Union-find over the numbers below a count. The smallest member names each set.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) : m_parent(count) { std::iota(m_parent.begin(), m_parent.end(), 0); }

    std::size_t find(std::size_t item)
    {
        while (m_parent[item] != item)
            item = m_parent[item] = m_parent[m_parent[item]];
        return item;
    }

    /// False if the two were already together.
    bool join(std::size_t first, std::size_t second)
    {
        first = find(first);
        second = find(second);
        m_parent[std::max(first, second)] = std::min(first, second);
        return first != second;
    }

private:
    std::vector<std::size_t> m_parent;
};

} // namespace graft
