#pragma once

#include "core/graph/buffer.h"

#include <functional>
#include <optional>

namespace graft {

enum class MessageKind : std::uint64_t { Reply, Failure, Refusal, Layout, Load, Run, Time, Profile, Noise, Gpu };

struct Message {
    MessageKind kind = MessageKind::Reply;
    /// In writable memory of its own, aligned for any kernel, and with room to read a little past its end.
    Buffer body;
};

/// A body to send that has not been copied into one place.
struct Parcel {
    /// Gives the descriptor and the offset that bytes are mapped from, if they are.
    using Locate = std::optional<std::pair<int, std::uint64_t>> (*)(const Buffer&);

    std::vector<Buffer> pieces;
    /// The receiver maps such a piece too, if it has the same place within a page of the body as in the file.
    Locate locate = nullptr;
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
    bool send(MessageKind kind, const Parcel& body) const;
    std::optional<Message> receive() const;

private:
    /// A descriptor travels with the first byte.
    bool sendAll(std::string_view bytes, int descriptor = -1) const;
    bool receiveAll(void* into, std::size_t count, int* descriptor = nullptr) const;
    void await(short event) const;

    int m_socket;
    std::function<void()> m_onWait;
};

/// A parcel that only points at the text.
Parcel parcelOf(std::string_view text);

} // namespace graft
