#pragma once

#include <algorithm>
#include <functional>
#include <locale>
#include <string>
#include <string_view>

/// Names of ops, rules, modes, types and targets, as people type them.
namespace graft {

inline std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    std::use_facet<std::ctype<char>>(std::locale::classic()).tolower(lower.data(), lower.data() + lower.size());
    return lower;
}

inline std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Letter case does not matter, and neither do spaces around what was typed.
inline bool isSameName(std::string_view typed, std::string_view name)
{
    typed = trimmed(typed);
    return typed.size() == name.size() && lowerCase(typed) == lowerCase(name);
}

/// The item of a list whose name was typed, or null.
template <typename Range, typename NameOf = std::identity>
const auto* findNamed(const Range& items, std::string_view typed, NameOf nameOf = {})
{
    const auto found =
        std::ranges::find_if(items, [&](const auto& item) { return isSameName(typed, std::invoke(nameOf, item)); });
    return found == std::ranges::end(items) ? nullptr : &*found;
}

} // namespace graft
