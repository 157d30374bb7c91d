#include "core/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace graft {
namespace {

struct Stamp {
    off_t size = 0;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;

    bool operator==(const Stamp&) const = default;
};

Stamp stampOf(int descriptor)
{
    struct stat status {};
    return fstat(descriptor, &status) == 0 ? Stamp{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}
                                           : Stamp{};
}

/// The signal handler uses the atomics, and can take no lock. It is free while `start` is null.
struct Mapping {
    std::atomic<std::uint8_t*> start = nullptr;
    std::atomic<std::size_t> size = 0;
    std::atomic<bool> hasHoles = false;
    int descriptor = -1;
    Stamp stamp;
};

std::array<Mapping, 64> mappings;
std::mutex mappingsMutex;
std::size_t pageSize = 0;

Mapping* mappingAt(const void* address)
{
    for (Mapping& mapping : mappings) {
        const auto start = reinterpret_cast<std::uintptr_t>(mapping.start.load());
        if (start != 0 && reinterpret_cast<std::uintptr_t>(address) - start < mapping.size)
            return &mapping;
    }
    return nullptr;
}

/// On return the faulting read runs again: on zeros, or else to end the process.
void onBusError(int /*signal*/, siginfo_t* info, void* /*context*/)
{
    if (Mapping* mapping = mappingAt(info->si_addr)) {
        mapping->hasHoles = true;
        const auto offset = static_cast<std::size_t>(static_cast<std::uint8_t*>(info->si_addr) - mapping->start);
        const std::size_t kept = offset - offset % pageSize;
        if (mmap(mapping->start + kept, mapping->size - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                 0) != MAP_FAILED)
            return;
    }
    std::signal(SIGBUS, SIG_DFL);
}

void releaseMapping(Mapping* mapping)
{
    const std::scoped_lock lock(mappingsMutex);
    munmap(mapping->start.exchange(nullptr), mapping->size);
    close(mapping->descriptor);
}

} // namespace

void surviveTruncatedFiles()
{
    pageSize = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    struct sigaction action {};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, nullptr);
}

std::optional<Buffer> mapFile(int descriptor)
{
    std::unique_lock lock(mappingsMutex);
    const auto free = std::ranges::find_if(mappings, [](const Mapping& mapping) { return !mapping.start; });
    if (free == mappings.end())
        return std::nullopt;
    free->stamp = stampOf(descriptor);
    free->size = static_cast<std::size_t>(free->stamp.size);
    free->hasHoles = false;
    free->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (free->descriptor < 0)
        return std::nullopt;
    void* start = mmap(nullptr, free->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) {
        close(free->descriptor);
        return std::nullopt;
    }
    free->start = static_cast<std::uint8_t*>(start);
    lock.unlock();
    return Buffer(std::shared_ptr<Mapping>(&*free, releaseMapping), {free->start.load(), free->size.load()});
}

bool hasChangedOnDisk(const Buffer& bytes)
{
    const std::scoped_lock lock(mappingsMutex);
    const Mapping* mapping = mappingAt(bytes.data());
    return mapping && (mapping->hasHoles || stampOf(mapping->descriptor) != mapping->stamp);
}

std::optional<std::pair<int, std::uint64_t>> fileBehind(const Buffer& bytes)
{
    const std::scoped_lock lock(mappingsMutex);
    const Mapping* mapping = mappingAt(bytes.data());
    if (!mapping || mapping->hasHoles)
        return std::nullopt;
    return std::pair(mapping->descriptor, static_cast<std::uint64_t>(bytes.data() - mapping->start));
}

} // namespace graft
