#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The rows of a table as text.
namespace graft {

/// A semicolon, tab, bar or comma if the row has one, in that order; or else a space.
char separatorOf(std::string_view row);
/// Without quotes, and without the empty cells at the end.
std::vector<std::string> cellsOf(std::string_view row, char separator);

} // namespace graft
