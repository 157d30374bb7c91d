#include "core/runtime/litert/session.h"

#include <malloc.h>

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
        noise[slot].add(reference.at(pairing.output), results[slot], pairing.scale, pairing.zeroPoint);
    }
}

/// Requests come in series and need the same buffers, which take longer to get anew than to fill.
void keepFreedMemory()
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

} // namespace

RunReply runLiteRt(const RunRequest& request)
{
    keepFreedMemory();
    const auto session = litert::openSession(request.library, request.program, request.kernels);
    std::vector<std::unique_ptr<litert::Session>> rivals;
    rivals.reserve(request.rivals.size());
    for (const Rival& rival : request.rivals)
        rivals.push_back(litert::openSession(request.library, rival.program, request.kernels));

    RunReply reply{.summaries = std::vector<Summary>(request.summarized),
                   .noise = std::vector<std::vector<Noise>>(rivals.size())};
    for (const Sample& sample : request.samples) {
        Sample results = session->run(sample);
        for (std::size_t index = 0; index < rivals.size(); ++index)
            compare(*rivals[index], request.rivals[index], results, reply.noise[index]);
        if (!rivals.empty())
            continue;
        const std::size_t returned = results.size() - request.summarized;
        for (std::size_t index = 0; index < request.summarized; ++index)
            reply.summaries[index].add(results.at(returned + index));
        results.resize(returned);
        for (Tensor& result : results)
            result.data = Buffer::ofText(result.data.text());
        reply.results.push_back(std::move(results));
    }
    while (reply.seconds.size() < request.timedRuns)
        reply.seconds.push_back(session->secondsOfOneMoreRun());
    return reply;
}

} // namespace graft
