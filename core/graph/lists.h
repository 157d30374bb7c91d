#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_map>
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

/// The words of a text that are separated by single spaces.
inline std::vector<std::string_view> wordsOf(std::string_view text)
{
    std::vector<std::string_view> words;
    while (!text.empty()) {
        words.push_back(text.substr(0, text.find(' ')));
        text.remove_prefix(std::min(text.size(), words.back().size() + 1));
    }
    return words;
}

template <typename Item>
void sortUnique(std::vector<Item>& items)
{
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// A table by name, from rows whose `names` hold several names that are treated alike.
template <typename Row>
std::unordered_map<std::string_view, Row> byEachName(const std::vector<Row>& rows)
{
    std::unordered_map<std::string_view, Row> table;
    for (const Row& row : rows) {
        for (const std::string_view name : wordsOf(row.names))
            table.emplace(name, row);
    }
    return table;
}

} // namespace graft
