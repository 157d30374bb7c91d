#include "core/run/onnxruntime/profiler.h"

#include "core/graph/limits.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <map>
#include <regex>

namespace graft::onnxruntime {

Trace lastRunIn(const std::string& path)
{
    static const std::regex kernelEvent(R"((\d{1,9})\.(\d{1,9})_kernel_time)");
    struct Span {
        double start;
        double length;
    };
    using Microseconds = std::map<std::pair<std::size_t, std::size_t>, double>;
    Microseconds running;
    Microseconds last;
    // An event is listed when it ends, so those of a body come before that of the op that runs it.
    std::vector<Span> finished;
    for (const nlohmann::json& event : nlohmann::json::parse(std::ifstream(path))) {
        const std::string name = event.at("name");
        if (name == "model_run")
            last = std::exchange(running, {});
        std::smatch match;
        if (!std::regex_match(name, match, kernelEvent) || std::stol(match[1]) >= limits::subgraphs)
            continue;
        const Span span{event.at("ts"), event.at("dur")};
        double own = span.length;
        for (; !finished.empty() && finished.back().start > span.start; finished.pop_back())
            own -= finished.back().length;
        finished.push_back(span);
        running[{std::stoul(match[1]), std::stoul(match[2])}] += std::max(own, 0.0);
    }
    Trace trace;
    for (const auto& [node, microseconds] : last) {
        trace.resize(node.first + 1);
        trace.back().push_back({"", node.second, microseconds / 1e6});
    }
    return trace;
}

} // namespace graft::onnxruntime
