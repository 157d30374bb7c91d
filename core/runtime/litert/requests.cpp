#include "core/runtime/litert/session.h"

#include <malloc.h>

#include <condition_variable>
#include <future>
#include <mutex>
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

/// Requests come in series and need the same buffers, which take longer to get anew than to fill.
void keepFreedMemory()
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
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

/// Takes in results in the order of their samples, so that sums do not depend on the number of threads.
class Collector {
public:
    explicit Collector(std::size_t summarized) : m_reply{.summaries = std::vector<Summary>(summarized)} {}

    /// Runs every `stride`th sample.
    void runShare(litert::Session& session, const std::vector<Sample>& samples, std::size_t first, std::size_t stride)
    {
        try {
            for (std::size_t index = first; index < samples.size(); index += stride) {
                if (!addInTurn(index, session.run(samples[index])))
                    return;
            }
        } catch (...) {
            const std::scoped_lock lock(m_mutex);
            m_hasFailed = true;
            m_turnEnded.notify_all();
            throw;
        }
    }

    RunReply finish() && { return std::move(m_reply); }

private:
    bool addInTurn(std::size_t turn, Sample results)
    {
        std::unique_lock lock(m_mutex);
        m_turnEnded.wait(lock, [&] { return m_hasFailed || m_reply.results.size() == turn; });
        if (m_hasFailed)
            return false;
        const std::size_t returned = results.size() - m_reply.summaries.size();
        for (std::size_t index = 0; index < m_reply.summaries.size(); ++index)
            m_reply.summaries[index].add(results.at(returned + index));
        results.resize(returned);
        for (Tensor& result : results)
            result.data = Buffer::ofText(result.data.text());
        m_reply.results.push_back(std::move(results));
        m_turnEnded.notify_all();
        return true;
    }

    std::mutex m_mutex;
    std::condition_variable m_turnEnded;
    RunReply m_reply;
    bool m_hasFailed = false;
};

std::size_t threadsFor(const RunRequest& request)
{
    // Each has a session of its own, which holds every tensor and must repay its start. A model with state is never
    // surveyed on XNNPACK.
    constexpr std::size_t mostThreads = 4;
    constexpr std::size_t fewestSamples = 4;
    if (request.summarized == 0 || policyFor(request) != std::launch::async)
        return 1;
    const std::size_t cores = std::thread::hardware_concurrency();
    return std::clamp<std::size_t>(std::min(cores, request.samples.size() / fewestSamples), 1, mostThreads);
}

} // namespace

RunReply runLiteRt(const RunRequest& request)
{
    keepFreedMemory();
    if (!request.rivals.empty())
        return runRivals(request);
    std::vector<std::unique_ptr<litert::Session>> sessions(threadsFor(request));
    for (auto& session : sessions)
        session = litert::openSession(request.library, request.program, request.kernels);

    Collector collector(request.summarized);
    std::vector<std::future<void>> shares;
    shares.reserve(sessions.size());
    for (std::size_t index = 0; index < sessions.size(); ++index)
        shares.push_back(std::async(index == 0 ? std::launch::deferred : std::launch::async, [&, index] {
            collector.runShare(*sessions[index], request.samples, index, sessions.size());
        }));
    for (std::future<void>& share : shares)
        share.get();

    RunReply reply = std::move(collector).finish();
    while (reply.seconds.size() < request.timedRuns)
        reply.seconds.push_back(sessions.front()->secondsOfOneMoreRun());
    return reply;
}

} // namespace graft
