#pragma once

#include "core/graph/error.h"
#include "core/worker/channel.h"

#include <sys/types.h>

#include <atomic>
#include <filesystem>

namespace graft {

/// The worker did not answer: it could not start, it crashed, or it ran out of time.
class WorkerLost : public Error {
public:
    using Error::Error;
};

/// The worker died of a fault of its own, so the request is to blame. One that is killed is only lost.
class WorkerCrashed : public WorkerLost {
public:
    using WorkerLost::WorkerLost;
};

/// The folder of the running program, from which Graft finds its other parts.
std::filesystem::path programFolder();

/// A `graft-worker` process, which runs the libraries that may crash or hang. It starts on the first call, and again
/// after one that went wrong. One thread at a time may call it.
class WorkerProcess {
public:
    /// `variable` is "NAME=value", which it gets besides this process's environment.
    explicit WorkerProcess(std::filesystem::path program = programFolder() / "graft-worker", std::string variable = {});
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    /// Throws `Error` or `Refused` with the worker's own message, `WorkerLost` or `Cancelled`.
    Buffer call(MessageKind kind, std::string_view request, std::chrono::milliseconds limit,
                const std::stop_token& stop);
    Buffer call(MessageKind kind, const Parcel& request, std::chrono::milliseconds limit, const std::stop_token& stop);

    /// Zero while none is running. Any thread may ask.
    pid_t processId() const { return m_process; }

private:
    void start();
    /// Returns how the process ended, as `waitpid` tells it.
    int end();

    std::filesystem::path m_program;
    std::string m_variable;
    std::atomic<pid_t> m_process = 0;
    int m_socket = -1;
};

} // namespace graft
