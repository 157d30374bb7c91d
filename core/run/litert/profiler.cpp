#include "core/run/litert/profiler.h"

#include "core/graph/error.h"

namespace graft::litert {
namespace {

std::vector<ProfilerEvent> eventsDuring(const Api& api, Handle compiled, const std::function<void()>& run)
{
    const auto require = [](Status status) {
        if (status != 0)
            fail("LiteRT's profiler does not work");
    };
    Handle profiler = nullptr;
    require(api.getProfiler(compiled, &profiler));
    require(api.resetProfiler(profiler));
    require(api.startProfiler(profiler));
    run();
    require(api.stopProfiler(profiler));
    int count = 0;
    require(api.countEvents(profiler, &count));
    std::vector<ProfilerEvent> events(static_cast<std::size_t>(count));
    require(api.getEvents(profiler, count, events.data()));
    return events;
}

} // namespace

Trace traceOf(const Api& api, Handle compiled, const std::function<void()>& run)
{
    using enum ProfilerEvent::Type;
    constexpr double microsecond = 1e-6;
    struct Open {
        std::uint64_t end = 0;
        /// The graph and the position of an op's event.
        std::optional<std::pair<std::size_t, std::size_t>> op;
    };
    Trace trace;
    // For each graph, how far its present turn has come.
    std::vector<std::size_t> positions;
    std::vector<Open> open;
    for (const ProfilerEvent& event : eventsDuring(api, compiled, run)) {
        const std::string_view tag = event.tag;
        const bool isOfGraph = event.type == General && (tag == "Invoke" || tag == "AllocateTensors");
        if (!isOfGraph && event.type != Op && event.type != DelegateOp && event.type != DelegateOperator)
            continue;
        trace.resize(std::max(trace.size(), event.subgraph + 1));
        positions.resize(trace.size());
        const std::uint64_t end = event.start + event.elapsed;
        const double seconds = microsecond * static_cast<double>(event.elapsed);
        while (event.start > 0 && !open.empty() && open.back().end < end)
            open.pop_back();
        if (isOfGraph) {
            if (const auto caller = open.empty() ? std::nullopt : open.back().op)
                trace[caller->first][caller->second].seconds -= seconds;
            positions[event.subgraph] = 0;
            open.push_back({end});
            continue;
        }
        std::vector<Event>& events = trace[event.subgraph];
        const std::size_t position = positions[event.subgraph]++;
        if (position == events.size())
            events.push_back({event.tag, event.type == Op ? event.index : Event::ofXnnpack});
        events[position].seconds += seconds;
        if (event.type == Op)
            open.push_back({end, std::pair(event.subgraph, position)});
    }
    return trace;
}

} // namespace graft::litert
