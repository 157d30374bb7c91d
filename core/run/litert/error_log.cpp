#include "core/run/litert/error_log.h"

#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

namespace graft::litert {

ErrorLog::ErrorLog() : m_file(memfd_create("litert-log", 0))
{
    listen();
}

ErrorLog::~ErrorLog()
{
    close(m_file);
}

void ErrorLog::listen() const
{
    dup2(m_file, STDERR_FILENO);
}

void ErrorLog::clear() const
{
    if (ftruncate(m_file, 0) == 0)
        lseek(m_file, 0, SEEK_SET);
}

std::vector<std::string> ErrorLog::lines() const
{
    std::string text(1 << 20, '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(m_file, text.data(), text.size(), 0), 0)));
    std::istringstream stream(text);
    std::vector<std::string> all;
    for (std::string line; std::getline(stream, line);)
        all.push_back(line);
    return all;
}

std::string ErrorLog::firstError() const
{
    for (std::string line : lines()) {
        // The GPU's list of the ops that it leaves to the CPU is no failure.
        if (!line.starts_with("ERROR: ") || line.find("Following operations") != std::string::npos)
            continue;
        line.erase(0, std::string_view("ERROR: ").size());
        if (const std::size_t source = line.find(".cc:"); source < line.find(' '))
            line.erase(0, std::min(line.find(' '), line.size() - 1) + 1);
        if (line.find(".cc:") == std::string::npos && !line.empty())
            return line.substr(0, line.find_last_not_of(". ") + 1);
    }
    return "it gives no reason";
}

} // namespace graft::litert
