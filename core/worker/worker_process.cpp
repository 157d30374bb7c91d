#include "core/worker/worker_process.h"

#include "core/graph/lists.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace graft {

std::filesystem::path programFolder()
{
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

WorkerProcess::WorkerProcess(std::filesystem::path program, std::string variable)
    : m_program(std::move(program)), m_variable(std::move(variable))
{
}

WorkerProcess::~WorkerProcess()
{
    end();
}

Buffer WorkerProcess::call(MessageKind kind, std::string_view request, std::chrono::milliseconds limit,
                           const std::stop_token& stop)
{
    return call(kind, parcelOf(request), limit, stop);
}

Buffer WorkerProcess::call(MessageKind kind, const Parcel& request, std::chrono::milliseconds limit,
                           const std::stop_token& stop)
{
    throwIfCancelled(stop);
    // A worker that died while idle is replaced, and this request is not blamed.
    if (siginfo_t info{};
        m_process != 0 && waitid(P_PID, m_process, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0)
        end();
    if (m_process == 0)
        start();

    const auto deadline = std::chrono::steady_clock::now() + limit;
    const Channel channel(m_socket, [&] {
        if (!stop.stop_requested() && std::chrono::steady_clock::now() < deadline)
            return;
        end();
        throwIfCancelled(stop);
        throw WorkerLost(fmt::format("the worker took over {:g} s", std::chrono::duration<double>(limit).count()));
    });
    std::optional<Message> reply;
    try {
        reply = channel.send(kind, request) ? channel.receive() : std::nullopt;
    } catch (const std::bad_alloc&) {
        // The rest of this reply must not be taken for the next one.
        end();
        throw WorkerLost("there is not enough memory for the worker's answer");
    }
    if (!reply) {
        const int status = end();
        if (WIFSIGNALED(status) &&
            contains(std::array{SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}, WTERMSIG(status)))
            throw WorkerCrashed(fmt::format("the worker crashed ({})", sigdescr_np(WTERMSIG(status))));
        throw WorkerLost(WIFSIGNALED(status) ? fmt::format("the worker crashed ({})", sigdescr_np(WTERMSIG(status)))
                                             : fmt::format("the worker stopped with status {}", WEXITSTATUS(status)));
    }
    if (reply->kind == MessageKind::Failure)
        fail("{}", reply->body.text());
    if (reply->kind == MessageKind::Refusal)
        throw Refused(std::string(reply->body.text()));
    return reply->body;
}

void WorkerProcess::start()
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw WorkerLost(fmt::format("the worker cannot start: {}", std::generic_category().message(errno)));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], workerChannelDescriptor);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);

    std::string program = m_program.string();
    const std::array<char*, 2> arguments{program.data(), nullptr};
    std::vector<char*> environment(environ, std::ranges::find(environ, std::unreachable_sentinel, nullptr));
    environment.insert(environment.end(), {m_variable.empty() ? nullptr : m_variable.data(), nullptr});
    pid_t process = 0;
    const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), environment.data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
        close(ends[0]);
        throw WorkerLost(fmt::format("{} cannot start: {}", program, std::generic_category().message(error)));
    }
    m_socket = ends[0];
    m_process = process;
}

int WorkerProcess::end()
{
    const pid_t process = m_process.exchange(0);
    int status = 0;
    if (process == 0)
        return status;
    close(m_socket);
    kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

} // namespace graft
