#pragma once

#include "core/graph/ids.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <unordered_set>
#include <vector>

namespace graft {

/// A warning, or the reason why an op is refused.
struct Diagnostic {
    /// The kind of trouble, such as "overwrite". Code decides by this, and never by the message.
    std::string_view code;
    std::string message;
    /// The op that it is about, if any.
    std::size_t graph = 0;
    NodeId node = noNode;
    /// The name of the rule that would cure it, if any.
    std::string_view cure;
};

using Diagnostics = std::vector<Diagnostic>;

template <typename... Arguments>
Diagnostic& warn(Diagnostics& list, std::string_view code, fmt::format_string<Arguments...> format,
                 Arguments&&... arguments)
{
    return list.emplace_back(Diagnostic{code, fmt::format(format, std::forward<Arguments>(arguments)...)});
}

/// The first of those with each message.
inline Diagnostics withoutRepeats(const Diagnostics& list)
{
    std::unordered_set<std::string_view> seen;
    Diagnostics firsts;
    for (const Diagnostic& each : list) {
        if (seen.insert(each.message).second)
            firsts.push_back(each);
    }
    return firsts;
}

inline std::vector<std::string> messagesOf(const Diagnostics& list)
{
    std::vector<std::string> messages(list.size());
    std::ranges::transform(list, messages.begin(), &Diagnostic::message);
    return messages;
}

} // namespace graft
