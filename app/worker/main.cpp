// graft-worker: runs the libraries that may crash or hang, one request at a time, for the program that started it.

#include "core/layout/segment.h"
#include "core/run/requests.h"
#include "core/worker/channel.h"
#include "core/worker/wire.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace {

using namespace graft;

std::string replyTo(const Message& request)
{
    switch (request.kind) {
    case MessageKind::Layout:
        return wire::encode(layout::runDot(wire::decode<layout::DotRequest>(request.body)));
    case MessageKind::Load:
        return wire::encode(answer(wire::decode<LoadRequest>(request.body)));
    case MessageKind::Run:
        return wire::encode(answer(wire::decode<RunRequest>(request.body)));
    case MessageKind::Time:
        return wire::encode(answer(wire::decode<TimeRequest>(request.body)));
    case MessageKind::Profile:
        return wire::encode(answer(wire::decode<ProfileRequest>(request.body)));
    case MessageKind::Noise:
        return wire::encode(answer(wire::decode<NoiseRequest>(request.body)));
    case MessageKind::Gpu:
        return wire::encode(answer(wire::decode<GpuRequest>(request.body)));
    default:
        fail("the worker does not know this request");
    }
}

/// A worker that hangs must not outlive a program that was killed.
void exitWithParent()
{
    pollfd channel{workerChannelDescriptor, POLLRDHUP, 0};
    while (poll(&channel, 1, -1) < 0) {
    }
    _exit(0);
}

} // namespace

int main()
{
    // Its crashes are expected and reported, and should leave no core files about.
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    // A model may ask for any amount of memory. If the system runs out, this is the process to end.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    std::thread(exitWithParent).detach();

    const Channel channel(workerChannelDescriptor);
    while (const auto request = channel.receive()) {
        try {
            channel.send(MessageKind::Reply, replyTo(*request));
        } catch (const RuntimeRefused& refusal) {
            channel.send(MessageKind::Refusal, refusal.what());
        } catch (const std::bad_alloc&) {
            channel.send(MessageKind::Failure, "there is not enough memory to run it");
        } catch (const std::exception& error) {
            channel.send(MessageKind::Failure, error.what());
        }
    }
    return 0;
}
