#pragma once

#include <string>
#include <vector>

namespace graft::litert {

/// LiteRT explains its failures only on standard error, so that is kept in memory and read back.
class ErrorLog {
public:
    ErrorLog();
    ~ErrorLog();
    ErrorLog(const ErrorLog&) = delete;
    ErrorLog& operator=(const ErrorLog&) = delete;

    /// Several interpreters take turns.
    void listen() const;
    /// Forgets the errors that have been dealt with.
    void clear() const;
    std::vector<std::string> lines() const;
    /// The first error, which is the cause of the others, without the place in LiteRT's source.
    std::string firstError() const;

private:
    int m_file;
};

} // namespace graft::litert
