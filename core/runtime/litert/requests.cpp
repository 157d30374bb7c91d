#include "core/runtime/heap.h"
#include "core/runtime/litert/session.h"

#include <bit>
#include <future>
#include <thread>

namespace graft {
namespace {

void compare(litert::Session& session, const Rival& rival, const Sample& reference, std::vector<Noise>& noise)
{
    Sample inputs;
    for (const std::uint32_t output : rival.feeds)
        inputs.push_back(reference.at(output));
    const Sample results = session.run(inputs);
    noise.resize(results.size());
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        const Pairing& pairing = rival.pairings.at(slot);
        noise[slot].add(reference.at(pairing.output), results[slot], pairing.reading);
    }
}

/// Threads would mix up LiteRT's reasons for a failure. One on XNNPACK needs none: the builtin kernels are tried next.
std::launch policyFor(const RunRequest& request)
{
    return request.kernels == Kernels::Xnnpack ? std::launch::async : std::launch::deferred;
}

RunReply runRivals(const RunRequest& request)
{
    const auto session = litert::openSession(request.library, request.program, request.kernels);
    std::vector<std::unique_ptr<litert::Session>> rivals;
    rivals.reserve(request.rivals.size());
    for (const Rival& rival : request.rivals)
        rivals.push_back(litert::openSession(request.library, rival.program, request.kernels));

    RunReply reply{.noise = std::vector<std::vector<Noise>>(rivals.size())};
    for (const Sample& sample : request.samples) {
        const Sample results = session->run(sample);
        std::vector<std::future<void>> comparisons;
        comparisons.reserve(rivals.size());
        for (std::size_t index = 0; index < rivals.size(); ++index)
            comparisons.push_back(std::async(index == 0 ? std::launch::deferred : policyFor(request), [&, index] {
                compare(*rivals[index], request.rivals[index], results, reply.noise[index]);
            }));
        for (std::future<void>& comparison : comparisons)
            comparison.get();
    }
    return reply;
}

/// Samples are dealt to lanes that each keep their own sums, so that those do not depend on the number of threads.
class Lanes {
public:
    static constexpr std::size_t count = 4;

    explicit Lanes(const RunRequest& request) : m_samples(request.samples), m_results(request.samples.size())
    {
        m_summaries.fill(std::vector<Summary>(request.summarized));
    }

    /// Runs every `stride`th sample. The stride divides `count`, so no two threads share a lane.
    void runShare(litert::Session& session, std::size_t first, std::size_t stride)
    {
        for (std::size_t index = first; index < m_samples.size(); index += stride) {
            Sample results = session.run(m_samples[index]);
            std::vector<Summary>& summaries = m_summaries.at(index % count);
            const std::size_t returned = results.size() - summaries.size();
            // The last results are still in the cache.
            for (std::size_t slot = summaries.size(); slot-- > 0;)
                summaries[slot].add(results.at(returned + slot));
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
        return reply;
    }

private:
    const std::vector<Sample>& m_samples;
    std::vector<Sample> m_results;
    std::array<std::vector<Summary>, count> m_summaries;
};

std::size_t threadsFor(const RunRequest& request)
{
    // Each has a session of its own, which holds every tensor and must repay its start. A model with state is never
    // surveyed on XNNPACK.
    constexpr std::size_t fewestSamples = 4;
    if (request.summarized == 0 || policyFor(request) != std::launch::async)
        return 1;
    const std::size_t cores = std::thread::hardware_concurrency();
    return std::bit_floor(
        std::clamp<std::size_t>(std::min(cores, request.samples.size() / fewestSamples), 1, Lanes::count));
}

} // namespace

RunReply runLiteRt(const RunRequest& request)
{
    prepareHeapForTensors();
    if (!request.rivals.empty())
        return runRivals(request);
    std::vector<std::unique_ptr<litert::Session>> sessions(threadsFor(request));
    for (auto& session : sessions)
        session = litert::openSession(request.library, request.program, request.kernels);

    Lanes lanes(request);
    std::vector<std::future<void>> shares;
    shares.reserve(sessions.size());
    for (std::size_t index = 0; index < sessions.size(); ++index)
        shares.push_back(std::async(index == 0 ? std::launch::deferred : std::launch::async,
                                    [&, index] { lanes.runShare(*sessions[index], index, sessions.size()); }));
    for (std::future<void>& share : shares)
        share.get();

    RunReply reply = std::move(lanes).finish();
    while (reply.seconds.size() < request.timedRuns)
        reply.seconds.push_back(sessions.front()->secondsOfOneMoreRun());
    return reply;
}

} // namespace graft
