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

/// Its message is whole sentences that say what failed. That of a plain `Error` is a cause, for its catcher to frame.
class FullError : public Error {
public:
    using Error::Error;
};

/// The input is fine, but what the user demands of it cannot be met.
class Refused : public Error {
public:
    using Error::Error;
};

/// The work can go on only once the user has said something that Graft must not guess.
class NeedsChoice : public FullError {
public:
    using FullError::FullError;
};

/// Unwinds work that its caller has asked to stop.
class Cancelled : public std::exception {};

template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments)
{
    throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
[[noreturn]] void failFully(fmt::format_string<Arguments...> format, Arguments&&... arguments)
{
    throw FullError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void throwIfCancelled(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace graft
