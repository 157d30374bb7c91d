#include "core/run/heap.h"
#include "core/run/litert/api.h"
#include "core/run/litert/session.h"

#include <bit>
#include <functional>
#include <future>
#include <thread>

namespace graft {
namespace {

std::vector<Noise> noiseIn(litert::Session& session, const Rival& rival, const Sample& reference)
{
    Sample inputs;
    for (const std::uint32_t output : rival.feeds)
        inputs.push_back(reference.at(output));
    const Sample results = session.run(inputs);
    std::vector<Noise> noise(results.size());
    for (std::size_t slot = 0; slot < results.size(); ++slot) {
        const Pairing& pairing = rival.pairings.at(slot);
        noise[slot].add(reference.at(pairing.output), results[slot], pairing.reading);
    }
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

/// A power of two. Each thread has sessions of its own, which hold every tensor and must repay their start.
std::size_t threadsFor(const RunRequest& request, std::size_t most, std::size_t fewestSamples)
{
    const std::size_t cores = request.mayShareSamples ? std::thread::hardware_concurrency() : 1;
    return std::bit_floor(std::clamp<std::size_t>(std::min(cores, request.samples.size() / fewestSamples), 1, most));
}

RunReply runRivals(const RunRequest& request)
{
    // The main program, and then the rivals.
    using Team = std::vector<std::unique_ptr<litert::Session>>;
    std::vector<Team> teams(threadsFor(request, 2, 2));
    for (Team& team : teams) {
        team.push_back(litert::openSession(request.library, request.program, request.kernels));
        for (const Rival& rival : request.rivals)
            team.push_back(litert::openSession(request.library, rival.program, rival.kernels));
    }
    // By sample, so that sums do not depend on the number of threads.
    std::vector<std::vector<std::vector<Noise>>> found(request.samples.size());
    inThreads(teams.size(), [&](std::size_t first) {
        for (std::size_t index = first; index < found.size(); index += teams.size()) {
            const Sample results = teams[first].front()->run(request.samples[index]);
            for (std::size_t rival = 0; rival < request.rivals.size(); ++rival)
                found[index].push_back(noiseIn(*teams[first][1 + rival], request.rivals[rival], results));
        }
    });
    RunReply reply;
    for (std::size_t rival = 0; rival < request.rivals.size(); ++rival) {
        std::vector<Noise>& sums = reply.noise.emplace_back(request.rivals[rival].pairings.size());
        for (const auto& ofSample : found)
            std::ranges::transform(sums, ofSample[rival], sums.begin(), std::plus());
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

RunReply runSamples(const RunRequest& request)
{
    std::vector<std::unique_ptr<litert::Session>> sessions(threadsFor(request, Lanes::count, 4));
    for (auto& session : sessions)
        session = litert::openSession(request.library, request.program, request.kernels);

    Lanes lanes(request);
    inThreads(sessions.size(), [&](std::size_t index) { lanes.runShare(*sessions[index], index, sessions.size()); });
    RunReply reply = std::move(lanes).finish();
    while (reply.seconds.size() < request.timedRuns)
        reply.seconds.push_back(sessions.front()->secondsOfOneMoreRun());
    return reply;
}

} // namespace

RunReply runLiteRt(const RunRequest& request)
{
    prepareHeapForTensors();
    litert::load(request.library);
    if (request.program.model.pieces.empty())
        return {};
    try {
        return request.rivals.empty() ? runSamples(request) : runRivals(request);
    } catch (const RuntimeRefused& refusal) {
        return {.refusal = refusal.what()};
    }
}

} // namespace graft
