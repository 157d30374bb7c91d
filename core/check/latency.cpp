#include "core/check/checker.h"
#include "core/graph/lists.h"

#include <algorithm>

namespace graft {
namespace {

double median(std::vector<double> numbers)
{
    std::ranges::sort(numbers);
    return numbers.at(numbers.size() / 2);
}

} // namespace

std::string latencyText(const Latency& latency)
{
    return fmt::format("{:.3g} ms → {:.3g} ms ({:.2f}× as fast)", 1000 * latency.before, 1000 * latency.after,
                       latency.before / latency.after);
}

Latency Checker::measureLatency(const Model& before, const Model& after) const
{
    constexpr double secondsPerRound = 0.15;
    constexpr int rounds = 3;
    const std::array<Side, 2> sides{{{before, entriesOf(before).front()}, {after, entriesOf(after).front()}}};
    Sample sample = sides[0].randomSamples(InputStyle::Declared).front();
    if (m_data && m_data->fits(before, sides[0].entry))
        sample = m_data->firstSamples(before, sides[0].entry, 1).front();
    if (const std::string mismatch = interfaceMismatch(sides[0], sides[1]); !mismatch.empty())
        fail("the two do not take the same inputs: {}", mismatch);
    const auto time = [&](const Side& side, std::uint32_t runs) {
        return m_runtime.time(side.model, side.entry, sample, runs, m_stop);
    };
    const auto runs = static_cast<std::uint32_t>(std::clamp(secondsPerRound / time(sides[0], 1).front(), 2.0, 2000.0));
    // Taking turns spreads any drift of the machine over both.
    std::array<std::vector<double>, 2> seconds;
    for (int turn = 0; turn < 2 * rounds; ++turn)
        append(seconds.at(turn % 2), time(sides.at(turn % 2), runs));
    return {median(seconds[0]), median(seconds[1])};
}

} // namespace graft
