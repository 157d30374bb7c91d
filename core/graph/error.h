#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <stop_token>
#include <utility>

namespace graft {

/// A failure whose message is written for the user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The input is fine, but what the user demands of it cannot be met.
class Refused : public Error {
public:
    using Error::Error;
};

/// Unwinds work that its caller has asked to stop.
class Cancelled : public std::exception {};

template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments)
{
    throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void throwIfCancelled(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace graft
