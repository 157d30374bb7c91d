#include "core/data/cells.h"

#include "core/graph/names.h"

#include <algorithm>

namespace graft {

std::vector<std::string> cellsOf(std::string_view row, char separator)
{
    std::vector<std::string> cells(1);
    bool isQuoted = false;
    for (const char c : row) {
        if (c == '"')
            isQuoted = !isQuoted;
        else if (c != separator || isQuoted)
            cells.back() += c;
        else if (c != ' ' || !cells.back().empty())
            cells.emplace_back();
    }
    while (!cells.empty() && trimmed(cells.back()).empty())
        cells.pop_back();
    return cells;
}

char separatorOf(std::string_view row)
{
    constexpr std::string_view separators = ";\t|,";
    const auto* found = std::ranges::find_if(separators, [&](char c) { return trimmed(row).find(c) != row.npos; });
    return found == separators.end() ? ' ' : *found;
}

} // namespace graft
