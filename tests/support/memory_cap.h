#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

namespace graft::test {

/// While it lives, the process can map only this much more. It counts from what is mapped already, so it also works
/// beside the terabytes that ASan reserves.
class MemoryCap {
public:
    explicit MemoryCap(rlim_t bytes)
    {
        rlim_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        getrlimit(RLIMIT_AS, &m_before);
        const rlimit capped{pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + bytes, m_before.rlim_max};
        setrlimit(RLIMIT_AS, &capped);
    }
    ~MemoryCap() { setrlimit(RLIMIT_AS, &m_before); }
    MemoryCap(const MemoryCap&) = delete;
    MemoryCap& operator=(const MemoryCap&) = delete;

private:
    rlimit m_before{};
};

} // namespace graft::test
