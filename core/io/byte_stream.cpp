#include "core/io/byte_stream.h"

#include "core/graph/error.h"
#include "core/io/file.h"
#include "core/io/mapped_file.h"

#include <QFile>

#include <sys/mman.h>

namespace graft {
namespace {

/// Saves a copy of each piece. Its pages are given back once it is done with.
ByteStream bytesOfMapping(const Buffer& mapping)
{
    // The system maps the neighbours of a page along with it, up to a huge page.
    constexpr std::size_t mappedAtOnce = 2 << 20;
    return {mapping.size(), [mapping, done = std::make_shared<std::size_t>()](std::size_t count) {
                if (hasChangedOnDisk(mapping))
                    fail("it changed while it was read");
                const Buffer piece = mapping.slice(*done, std::min(count, mapping.size() - *done));
                const std::size_t before = *done % mappedAtOnce;
                const Buffer pages = mapping.slice(*done - before, before + piece.size());
                *done += piece.size();
                const auto giveBack = [pages](const void* /*start*/) {
                    madvise(const_cast<std::uint8_t*>(pages.data()), pages.size(), MADV_DONTNEED);
                };
                return Buffer(std::shared_ptr<const void>(piece.data(), giveBack), piece.bytes());
            }};
}

} // namespace

ByteStream streamOf(Buffer bytes)
{
    const auto rest = std::make_shared<Buffer>(std::move(bytes));
    return {rest->size(), [rest](std::size_t count) {
                count = std::min(count, rest->size());
                return std::exchange(*rest, rest->slice(count, rest->size() - count)).slice(0, count);
            }};
}

ByteStream streamOf(std::size_t size, std::function<std::size_t(std::span<std::uint8_t>)> fill)
{
    return {size, [fill = std::move(fill)](std::size_t count) {
                // A size in a header is only a claim, so memory grows with what really comes out.
                constexpr std::size_t chunk = std::size_t{1} << 24;
                std::vector<std::uint8_t> bytes;
                for (std::size_t filled = 1; filled > 0 && bytes.size() < count;) {
                    const std::size_t done = bytes.size();
                    bytes.resize(done + std::min(chunk, count - done));
                    filled = fill(std::span(bytes).subspan(done));
                    bytes.resize(done + filled);
                }
                return Buffer::of(std::move(bytes));
            }};
}

ByteStream streamOfFile(const std::filesystem::path& path)
{
    constexpr qint64 smallestMappedStream = 1 << 20;
    const auto file = openForReading(path);
    if (const auto mapping = file->size() >= smallestMappedStream ? mapFile(file->handle()) : std::nullopt)
        return bytesOfMapping(*mapping);
    return streamOf(static_cast<std::size_t>(file->size()), [file](std::span<std::uint8_t> room) {
        const qint64 filled = file->read(reinterpret_cast<char*>(room.data()), std::ssize(room));
        if (filled < 0)
            fail("{}", file->errorString().toStdString());
        return static_cast<std::size_t>(filled);
    });
}

} // namespace graft
