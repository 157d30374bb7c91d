// On the socket, a message is its header, the list of its gaps, and its body. In the place of each gap stands one byte,
// which carries the descriptor of the file to map there.

#include "core/worker/channel.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace graft {
namespace {

struct Header {
    MessageKind kind;
    std::uint64_t size;
    std::uint64_t gaps;
};

/// Whole pages of the body that are mapped from a file instead of being sent.
struct Gap {
    std::uint64_t start;
    std::uint64_t size;
    std::uint64_t fileOffset;
};

struct MappedPart {
    Gap gap;
    int descriptor;
};

struct alignas(cmsghdr) DescriptorRoom {
    std::array<char, CMSG_SPACE(sizeof(int))> bytes;
};

bool mustRetry()
{
    return errno == EAGAIN || errno == EINTR;
}

std::string_view rawText(const auto& record)
{
    return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::vector<MappedPart> mappedPartsOf(const Parcel& body)
{
    // A process may have only so many mappings.
    constexpr std::size_t mostParts = 16'000;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    std::vector<MappedPart> parts;
    std::uint64_t position = 0;
    for (const Buffer& piece : body.pieces) {
        const auto place = body.locate && piece.size() >= 16 * page ? body.locate(piece) : std::nullopt;
        if (place && (place->second - position) % page == 0 && parts.size() < mostParts) {
            const std::size_t head = (page - position % page) % page;
            parts.push_back(
                {{position + head, (piece.size() - head) / page * page, place->second + head}, place->first});
        }
        position += piece.size();
    }
    return parts;
}

std::shared_ptr<void> roomFor(const Header& header)
{
    constexpr std::size_t alignment = 64;
    const std::size_t size = (header.size / alignment + 2) * alignment;
    if (header.gaps == 0) {
        std::shared_ptr<void> room(std::aligned_alloc(alignment, size), std::free);
        if (!room)
            throw std::bad_alloc();
        std::memset(static_cast<char*>(room.get()) + header.size, 0, size - header.size);
        return room;
    }
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        throw std::bad_alloc();
    return {start, [size](void* mapped) { munmap(mapped, size); }};
}

} // namespace

Parcel parcelOf(std::string_view text)
{
    return {{Buffer(nullptr, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()})}};
}

bool Channel::send(MessageKind kind, std::string_view body) const
{
    return send(kind, parcelOf(body));
}

bool Channel::send(MessageKind kind, const Parcel& body) const
{
    const std::vector<MappedPart> parts = mappedPartsOf(body);
    Header header{kind, 0, parts.size()};
    for (const Buffer& piece : body.pieces)
        header.size += piece.size();
    std::string opening(rawText(header));
    for (const MappedPart& part : parts)
        opening += rawText(part.gap);
    if (!sendAll(opening))
        return false;

    auto next = parts.begin();
    std::uint64_t position = 0;
    for (const Buffer& piece : body.pieces) {
        std::string_view rest = piece.text();
        if (next != parts.end() && next->gap.start < position + piece.size()) {
            const std::size_t head = next->gap.start - position;
            if (!sendAll(rest.substr(0, head)) || !sendAll("d", next->descriptor))
                return false;
            rest.remove_prefix(head + next->gap.size);
            ++next;
        }
        if (!sendAll(rest))
            return false;
        position += piece.size();
    }
    return true;
}

std::optional<Message> Channel::receive() const
{
    Header header{};
    if (!receiveAll(&header, sizeof header))
        return std::nullopt;
    std::vector<Gap> gaps(header.gaps);
    if (!receiveAll(gaps.data(), gaps.size() * sizeof(Gap)))
        return std::nullopt;
    const std::shared_ptr<void> room = roomFor(header);
    auto* body = static_cast<std::uint8_t*>(room.get());
    std::uint64_t done = 0;
    for (const Gap& gap : gaps) {
        int descriptor = -1;
        if (char carrier = 0; !receiveAll(body + done, gap.start - done) || !receiveAll(&carrier, 1, &descriptor))
            return std::nullopt;
        const void* mapped =
            mmap(body + gap.start, gap.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                 descriptor, static_cast<off_t>(gap.fileOffset));
        close(descriptor);
        if (mapped == MAP_FAILED)
            throw std::bad_alloc();
        done = gap.start + gap.size;
    }
    if (!receiveAll(body + done, header.size - done))
        return std::nullopt;
    return Message{header.kind, Buffer(room, {body, header.size})};
}

bool Channel::sendAll(std::string_view bytes, int descriptor) const
{
    while (!bytes.empty()) {
        iovec span{const_cast<char*>(bytes.data()), bytes.size()};
        msghdr message{.msg_iov = &span, .msg_iovlen = 1};
        DescriptorRoom room{};
        if (descriptor >= 0) {
            message.msg_control = &room;
            message.msg_controllen = sizeof room;
            cmsghdr* rights = CMSG_FIRSTHDR(&message);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            rights->cmsg_len = CMSG_LEN(sizeof descriptor);
            std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
        }
        if (const ssize_t sent = sendmsg(m_socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT); sent >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(sent));
            descriptor = -1;
        } else if (mustRetry()) {
            await(POLLOUT);
        } else {
            return false;
        }
    }
    return true;
}

bool Channel::receiveAll(void* into, std::size_t count, int* descriptor) const
{
    for (std::size_t done = 0; done < count;) {
        iovec span{static_cast<char*>(into) + done, count - done};
        DescriptorRoom room{};
        msghdr message{.msg_iov = &span, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof room};
        if (const ssize_t received = recvmsg(m_socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC); received > 0) {
            done += static_cast<std::size_t>(received);
            if (const cmsghdr* rights = CMSG_FIRSTHDR(&message); rights && descriptor)
                std::memcpy(descriptor, CMSG_DATA(rights), sizeof *descriptor);
        } else if (received < 0 && mustRetry()) {
            await(POLLIN);
        } else {
            return false;
        }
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
