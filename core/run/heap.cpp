#include "core/run/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace graft {
namespace {

void tuneHeap()
{
    constexpr int largestInHeap = 32 << 20;
    constexpr int kept = 128 << 20;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, largestInHeap);
    mallopt(M_TRIM_THRESHOLD, 2 * kept);
    mallopt(M_TOP_PAD, kept);

    // One large block makes the heap grow by that pad, which costs no memory until it is used.
    auto* start = static_cast<char*>(sbrk(0));
    void* volatile block = std::malloc(largestInHeap / 2);
    std::free(block);
    start -= reinterpret_cast<std::uintptr_t>(start) % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    madvise(start, static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - start), MADV_HUGEPAGE);
}

} // namespace

void prepareHeapForTensors()
{
    static std::once_flag once;
    std::call_once(once, tuneHeap);
}

} // namespace graft
