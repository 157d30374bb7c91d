#include "core/run/interpreter.h"

#include <bit>
#include <functional>
#include <future>
#include <map>
#include <ranges>
#include <thread>

namespace graft {
namespace {

std::unique_ptr<Interpreter> open(const Program& program)
{
    static const std::map<std::string, decltype(&litert::interpreterFor)> backends{
        {"LiteRT", litert::interpreterFor}, {"ONNX Runtime", onnxruntime::interpreterFor}};
    return backends.at(program.backend)(program);
}

std::vector<Noise> noiseIn(Interpreter& interpreter, const NoiseRequest::Candidate& candidate, const Sample& reference)
{
    Sample inputs;
    for (const std::uint32_t output : candidate.feeds)
        inputs.push_back(reference.at(output));
    const Sample results = interpreter.run(inputs);
    std::vector<Noise> noise(results.size());
    for (std::size_t slot = 0; slot < results.size(); ++slot)
        noise[slot].add(reference.at(candidate.references.at(slot)), results[slot], candidate.readings.at(slot));
    return noise;
}

/// Runs `work(0)` to `work(count - 1)` at the same time.
void inThreads(std::size_t count, const std::function<void(std::size_t)>& work)
{
    std::vector<std::future<void>> shares;
    shares.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
        shares.push_back(std::async(index == 0 ? std::launch::deferred : std::launch::async, work, index));
    for (std::future<void>& share : shares)
        share.get();
}

/// A power of two. Each thread has interpreters of its own, which take time to load, so it needs several samples.
std::size_t threadsFor(const auto& request, std::size_t most, std::size_t fewestSamples)
{
    const std::size_t cores = request.mayShareSamples ? std::thread::hardware_concurrency() : 1;
    return std::bit_floor(std::clamp<std::size_t>(std::min(cores, request.samples.size() / fewestSamples), 1, most));
}

/// Samples are dealt to lanes that each keep their own sums, so that those do not depend on the number of threads.
class Lanes {
public:
    static constexpr std::size_t count = 4;

    explicit Lanes(const RunRequest& request)
        : m_samples(request.samples),
          m_wanted(request.patches),
          m_results(m_samples.size()),
          m_patches(m_samples.size())
    {
        m_summaries.fill(std::vector<Summary>(request.summarized));
    }

    /// Runs every `stride`th sample. The stride divides `count`, so no two threads share a lane.
    void runShare(Interpreter& interpreter, std::size_t first, std::size_t stride)
    {
        for (std::size_t index = first; index < m_samples.size(); index += stride) {
            Sample results = interpreter.run(m_samples[index]);
            std::vector<Summary>& summaries = m_summaries.at(index % count);
            const std::size_t returned = results.size() - summaries.size();
            // The last results are still in the cache.
            for (std::size_t slot = summaries.size(); slot-- > 0;)
                summaries[slot].add(results.at(returned + slot));
            for (const PatchRequest& wanted : m_wanted) {
                const auto dueBy = [&](std::size_t done) { return wanted.count * done / m_samples.size(); };
                m_patches[index].push_back(patchesOf(results.at(returned + wanted.slot), wanted,
                                                     dueBy(index + 1) - dueBy(index),
                                                     static_cast<std::uint32_t>(index)));
            }
            results.resize(returned);
            for (Tensor& result : results)
                result.data = Buffer::ofText(result.data.text());
            m_results[index] = std::move(results);
        }
    }

    RunReply finish() &&
    {
        RunReply reply{.results = std::move(m_results), .summaries = std::move(m_summaries.front())};
        for (std::vector<Summary>& lane : std::span(m_summaries).subspan(1)) {
            for (std::size_t slot = 0; slot < lane.size(); ++slot)
                reply.summaries[slot].merge(std::move(lane[slot]));
        }
        reply.patches.resize(m_wanted.size());
        for (std::size_t index = 0; index < m_wanted.size(); ++index) {
            std::vector<float>& all = reply.patches[index];
            for (const auto& ofSample : m_patches)
                all.insert(all.end(), ofSample[index].begin(), ofSample[index].end());
        }
        return reply;
    }

private:
    const std::vector<Sample>& m_samples;
    const std::vector<PatchRequest>& m_wanted;
    std::vector<Sample> m_results;
    /// By sample, and then by request.
    std::vector<std::vector<std::vector<float>>> m_patches;
    std::array<std::vector<Summary>, count> m_summaries;
};

} // namespace

bool answer(const LoadRequest& request)
{
    return open(request.program) != nullptr;
}

GpuReply answer(const GpuRequest& request)
{
    return litert::runOnGpu(request);
}

RunReply answer(const RunRequest& request)
{
    std::vector<std::unique_ptr<Interpreter>> threads(threadsFor(request, Lanes::count, 4));
    std::ranges::generate(threads, [&] { return open(request.program); });
    Lanes lanes(request);
    inThreads(threads.size(), [&](std::size_t index) { lanes.runShare(*threads[index], index, threads.size()); });
    return std::move(lanes).finish();
}

std::vector<double> answer(const TimeRequest& request)
{
    const auto interpreter = open(request.program);
    interpreter->run(request.sample);
    std::vector<double> seconds(request.runs);
    std::ranges::generate(seconds, [&] { return interpreter->secondsOfOneMoreRun(); });
    return seconds;
}

Trace answer(const ProfileRequest& request)
{
    const auto interpreter = open(request.program);
    interpreter->run(request.sample);
    std::multimap<double, Trace> runs;
    while (runs.size() < request.runs) {
        Trace trace = interpreter->traceOfOneMoreRun();
        double seconds = 0;
        for (const Event& event : trace | std::views::join)
            seconds += event.seconds;
        runs.emplace(seconds, std::move(trace));
    }
    const std::size_t kept = (runs.size() + 1) / 2;
    Trace mean;
    for (const Trace& trace : runs | std::views::values | std::views::take(kept)) {
        // State may lead a later run into another branch.
        mean.resize(std::max(mean.size(), trace.size()));
        for (std::size_t graph = 0; graph < trace.size(); ++graph) {
            for (std::size_t index = 0; const Event& event : trace[graph]) {
                if (index == mean[graph].size())
                    mean[graph].push_back({event.name, event.op});
                mean[graph][index++].seconds += event.seconds / static_cast<double>(kept);
            }
        }
    }
    return mean;
}

std::vector<std::vector<Noise>> answer(const NoiseRequest& request)
{
    // For each thread, the program and then the candidates.
    std::vector<std::vector<std::unique_ptr<Interpreter>>> threads(threadsFor(request, 2, 2));
    for (auto& interpreters : threads) {
        interpreters.push_back(open(request.program));
        for (const auto& candidate : request.candidates)
            interpreters.push_back(open(candidate.program));
    }
    // By sample, so that sums do not depend on the number of threads.
    std::vector<std::vector<std::vector<Noise>>> found(request.samples.size());
    inThreads(threads.size(), [&](std::size_t first) {
        for (std::size_t index = first; index < found.size(); index += threads.size()) {
            const Sample results = threads[first].front()->run(request.samples[index]);
            for (const auto& candidate : request.candidates)
                found[index].push_back(noiseIn(*threads[first][1 + found[index].size()], candidate, results));
        }
    });
    std::vector<std::vector<Noise>> sums;
    for (const auto& candidate : request.candidates) {
        std::vector<Noise>& sum = sums.emplace_back(candidate.references.size());
        for (const auto& ofSample : found)
            std::ranges::transform(sum, ofSample[sums.size() - 1], sum.begin(), std::plus());
    }
    return sums;
}

} // namespace graft
