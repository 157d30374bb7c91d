#pragma once

#include "core/layout/segment.h"
#include "core/worker/worker_process.h"

#include <unordered_map>

namespace graft::layout {

/// Lays out segments with Graphviz in the worker, and remembers them.
class Solver {
public:
    struct Statistics {
        std::size_t solved = 0;
        std::size_t reused = 0;
        /// Segments that Graphviz could not finish, and that got plain layers.
        std::size_t fallbacks = 0;
    };

    explicit Solver(std::filesystem::path worker = programFolder() / "graft-worker");

    /// Always gives a layout, unless it is cancelled. The reference lasts until `forgetUnused`.
    const SegmentLayout& solve(const Segment& segment, const std::stop_token& stop);
    /// Ends a drawing. Layouts that no recent drawing used are dropped.
    void forgetUnused();

    const Statistics& statistics() const { return m_statistics; }

private:
    SegmentLayout compute(const Segment& segment, const std::stop_token& stop);

    struct Entry {
        SegmentLayout layout;
        std::size_t lastUse = 0;
    };

    WorkerProcess m_worker;
    std::unordered_map<std::string, Entry> m_cache;
    std::size_t m_drawings = 0;
    Statistics m_statistics;
};

} // namespace graft::layout
