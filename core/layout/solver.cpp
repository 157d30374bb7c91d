#include "core/layout/solver.h"

#include "core/worker/wire.h"

namespace graft::layout {
namespace {

constexpr std::chrono::milliseconds timeLimit{2000};
constexpr std::size_t drawingsRemembered = 64;

} // namespace

Solver::Solver(std::filesystem::path worker) : m_worker(std::move(worker)) {}

const SegmentLayout& Solver::solve(const Segment& segment, const std::stop_token& stop)
{
    std::string key = wire::encode(segment);
    auto found = m_cache.find(key);
    if (found == m_cache.end())
        found = m_cache.emplace(std::move(key), Entry{compute(segment, stop)}).first;
    else
        ++m_statistics.reused;
    found->second.lastUse = m_drawings;
    return found->second.layout;
}

void Solver::forgetUnused()
{
    ++m_drawings;
    std::erase_if(m_cache, [&](const auto& entry) { return entry.second.lastUse + drawingsRemembered < m_drawings; });
}

SegmentLayout Solver::compute(const Segment& segment, const std::stop_token& stop)
{
    // One box above another has only one layout.
    if (segment.boxes.size() == 1 || (segment.boxes.size() == 2 && segment.links.size() == 1))
        return plainLayers(segment);
    for (const bool hurry : {false, true}) {
        try {
            const Buffer reply =
                m_worker.call(MessageKind::Layout, wire::encode(DotRequest{segment, hurry}), timeLimit, stop);
            auto layout = wire::decode<SegmentLayout>(reply);
            routeAroundBoxes(segment, layout);
            ++m_statistics.solved;
            return layout;
        } catch (const Error&) {
            // The next attempt takes less effort, in a new worker.
            continue;
        }
    }
    ++m_statistics.fallbacks;
    return plainLayers(segment);
}

} // namespace graft::layout
