#pragma once

#include <algorithm>
#include <vector>

namespace graft {

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item)
{
    return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

template <typename Item, typename Range>
void append(std::vector<Item>& items, const Range& more)
{
    for (const auto& item : more)
        items.push_back(item);
}

template <typename Item>
void sortUnique(std::vector<Item>& items)
{
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace graft
