#include "core/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace graft {
namespace {

struct Header {
    MessageKind kind;
    std::uint64_t size;
};

bool mustRetry()
{
    return errno == EAGAIN || errno == EINTR;
}

} // namespace

bool Channel::send(MessageKind kind, std::string_view body) const
{
    const Header header{kind, body.size()};
    return sendAll({reinterpret_cast<const char*>(&header), sizeof header}) && sendAll(body);
}

std::optional<Message> Channel::receive() const
{
    Header header{};
    if (!receiveAll(&header, sizeof header))
        return std::nullopt;
    std::vector<std::uint8_t> body(header.size);
    if (!receiveAll(body.data(), body.size()))
        return std::nullopt;
    return Message{header.kind, Buffer::of(std::move(body))};
}

bool Channel::sendAll(std::string_view bytes) const
{
    while (!bytes.empty()) {
        const ssize_t sent = ::send(m_socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(sent));
        else if (mustRetry())
            await(POLLOUT);
        else
            return false;
    }
    return true;
}

bool Channel::receiveAll(void* into, std::size_t count) const
{
    for (std::size_t done = 0; done < count;) {
        const ssize_t received = ::recv(m_socket, static_cast<char*>(into) + done, count - done, MSG_DONTWAIT);
        if (received > 0)
            done += static_cast<std::size_t>(received);
        else if (received < 0 && mustRetry())
            await(POLLIN);
        else
            return false;
    }
    return true;
}

void Channel::await(short event) const
{
    constexpr int millisecondsBetweenCalls = 10;
    pollfd request{m_socket, event, 0};
    if (::poll(&request, 1, m_onWait ? millisecondsBetweenCalls : -1) <= 0 && m_onWait)
        m_onWait();
}

} // namespace graft
