#pragma once

#include "core/graph/buffer.h"

#include <chrono>
#include <functional>
#include <optional>

namespace graft {

enum class MessageKind : std::uint64_t { Reply, Failure, Layout, Run };

struct Message {
    MessageKind kind = MessageKind::Reply;
    Buffer body;
};

/// The descriptor on which the worker finds its end of the channel. The libraries in it write to the standard ones.
inline constexpr int workerChannelDescriptor = 3;

/// Whole messages over a stream socket that it does not own.
class Channel {
public:
    /// While it waits, it calls `onWait` now and then, which may throw to give up.
    explicit Channel(int socket, std::function<void()> onWait = {}) : m_socket(socket), m_onWait(std::move(onWait)) {}

    /// False or empty if the other end has gone.
    bool send(MessageKind kind, std::string_view body) const;
    std::optional<Message> receive() const;

private:
    bool sendAll(std::string_view bytes) const;
    bool receiveAll(void* into, std::size_t count) const;
    void await(short event) const;

    int m_socket;
    std::function<void()> m_onWait;
};

} // namespace graft
