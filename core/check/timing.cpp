#include "core/check/timing.h"

#include "core/check/side.h"

#include <cmath>
#include <ranges>

namespace graft {
namespace {

constexpr double secondsPerRound = 0.04;

double quantileOf(std::vector<double> numbers, double share)
{
    std::ranges::sort(numbers);
    return numbers.at(static_cast<std::size_t>(share * static_cast<double>(numbers.size())));
}

/// A model with its sample. Each round loads it anew, since where its tensors come to lie changes its speed.
class Timed {
public:
    Timed(const Stopwatch& watch, const Model& model) : m_watch(watch), m_side{model, entriesOf(model).front()}
    {
        m_sample = watch.data && watch.data->fits(model, m_side.entry)
                       ? watch.data->firstSamples(model, m_side.entry, 1).front()
                       : m_side.randomSamples(InputStyle::Declared).front();
        m_estimate = round();
        m_runs = static_cast<std::uint32_t>(std::clamp(secondsPerRound / m_estimate, 1.0, 2000.0));
    }

    const Entry& entry() const { return m_side.entry; }
    int rounds() const { return m_estimate < 0.2 ? 11 : 3; }

    /// Other work on the machine only ever slows a run, so the faster ones tell most.
    double round() const
    {
        return quantileOf(m_watch.runtime.time(m_side.model, entry(), m_sample, m_watch.timing, m_runs, m_watch.stop),
                          0.25);
    }

    OpTimes opTimes() const
    {
        const std::uint32_t runs = std::clamp<std::uint32_t>(8 * m_runs, 3, 200);
        return m_watch.runtime.profile(m_side.model, entry(), m_sample, m_watch.timing, runs, m_watch.stop);
    }

private:
    const Stopwatch& m_watch;
    Side m_side;
    Sample m_sample;
    double m_estimate = 0;
    std::uint32_t m_runs = 1;
};

/// XNNPACK cuts each time down to whole microseconds, so a tiny op would seem free. Its operators share what is left of
/// a plain run, up to the half microsecond that each loses on average.
void restoreFractions(Profile& profile)
{
    constexpr double meanLoss = 0.5e-6;
    auto times = profile.ops | std::views::join | std::views::values;
    double left = profile.seconds;
    int operators = 0;
    for (const OpTime& time : times) {
        left -= std::max(time.seconds, 0.0);
        operators += time.operators;
    }
    const double each = std::clamp(left / std::max(operators, 1), meanLoss / 50, meanLoss);
    for (OpTime& time : times)
        time.seconds += each * time.operators;
}

/// The profiler's own work between two subgraphs shows as time of the op that runs them. So such ops share no more than
/// what the others leave of a plain run.
void discountCallers(Profile& profile, const Model& model)
{
    std::vector<double*> callers;
    double claimed = 0;
    double left = profile.seconds;
    for (std::size_t index = 0; index < profile.ops.size(); ++index) {
        for (auto& [id, time] : profile.ops[index]) {
            time.seconds = std::max(time.seconds, 0.0);
            const Node& node = model.graph(index).node(id);
            if (time.kernels == Kernels::Builtin && node.kind == Kind::Opaque && !callsOf(model, node).empty())
                claimed += *callers.emplace_back(&time.seconds);
            else
                left -= time.seconds;
        }
    }
    for (double* seconds : callers)
        *seconds *= claimed > 0 ? std::clamp(left / claimed, 0.0, 1.0) : 0;
}

} // namespace

Latency Stopwatch::compare(const Model& before, const Model& after) const
{
    const std::array sides{Timed(*this, before), Timed(*this, after)};
    const int rounds = std::min(sides[0].rounds(), sides[1].rounds());
    std::vector<double> baselines;
    std::vector<double> ratios;
    // Taking turns spreads any drift of the machine over both.
    for (int round = 0; round < rounds; ++round) {
        if (progress)
            progress(round, rounds);
        baselines.push_back(sides[0].round());
        ratios.push_back(sides[1].round() / baselines.back());
    }
    const double baseline = quantileOf(baselines, 0.5);
    const double ratio = quantileOf(ratios, 0.5);
    return {baseline, baseline * ratio, (quantileOf(ratios, 0.75) - quantileOf(ratios, 0.25)) / ratio};
}

Profile Stopwatch::profile(const Model& model) const
{
    const Timed timed(*this, model);
    const int rounds = std::min(timed.rounds(), 5);
    std::vector<double> seconds;
    for (int round = 0; round < rounds; ++round) {
        seconds.push_back(timed.round());
        if (progress)
            progress(round + 1, 2 * std::int64_t{rounds});
    }
    Profile found{timed.entry().graph, quantileOf(seconds, 0.5), timed.opTimes(),
                  timing.kernels == Kernels::Xnnpack && backendOf(model).hasChoiceOfKernels};
    restoreFractions(found);
    discountCallers(found, model);
    return found;
}

std::string secondsText(double seconds)
{
    if (seconds >= 0.9995)
        return fmt::format("{:.2f} s", seconds);
    return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", 1e3 * seconds)
                                : fmt::format("{:.{}f} µs", 1e6 * seconds, seconds < 9.95e-6 ? 1 : 0);
}

std::string latencyText(const Latency& latency)
{
    const double speed = latency.before / latency.after;
    return fmt::format("{} → {} ({:.2f}× as fast{})", secondsText(latency.before), secondsText(latency.after), speed,
                       std::abs(speed - 1) <= latency.noise ? ", which is within the noise" : "");
}

} // namespace graft
