#include "core/io/file.h"

#include "core/graph/error.h"
#include "core/io/mapped_file.h"

#include <QFile>
#include <QSaveFile>

#include <fcntl.h>
#include <unistd.h>

namespace graft {
namespace {

/// Smaller files are copied, which makes them safe from other programs that write to them.
constexpr qint64 smallestMapped = qint64{64} << 20;
constexpr std::size_t writeChunk = std::size_t{16} << 20;

[[noreturn]] void failWith(const QFileDevice& file)
{
    fail("{}", file.errorString().toStdString());
}

} // namespace

Buffer readFile(const std::filesystem::path& path)
{
    if (std::error_code error; std::filesystem::is_directory(path, error))
        fail("this is a folder, not a file");
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        failWith(file);
    if (auto mapped = file.size() >= smallestMapped ? mapFile(file.handle()) : std::nullopt)
        return std::move(*mapped);
    const auto bytes = std::make_shared<const QByteArray>(file.readAll());
    if (file.error() != QFileDevice::NoError)
        failWith(file);
    return {bytes,
            {reinterpret_cast<const std::uint8_t*>(bytes->constData()), static_cast<std::size_t>(bytes->size())}};
}

void writeFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces, const std::stop_token& stop)
{
    QSaveFile file(QFile::decodeName(path.c_str()));
    if (!file.open(QIODevice::WriteOnly))
        failWith(file);
    for (const Buffer& piece : pieces) {
        for (std::size_t done = 0; done < piece.size(); done += writeChunk) {
            throwIfCancelled(stop);
            const std::string_view chunk = piece.text().substr(done, writeChunk);
            if (file.write(chunk.data(), std::ssize(chunk)) != std::ssize(chunk))
                failWith(file);
            // The disk works while the rest is copied.
            if (chunk.size() > writeChunk / 16)
                sync_file_range(file.handle(), 0, 0, SYNC_FILE_RANGE_WRITE);
        }
    }
    if (std::ranges::any_of(pieces, hasChangedOnDisk))
        fail("the file that the data comes from has changed since it was opened. Open it again");
    // Committing does not notice every failure to write out the last of its buffer, or to reach the disk.
    if (!file.flush())
        failWith(file);
    if (fdatasync(file.handle()) != 0 && errno != EINVAL)
        fail("{}", std::generic_category().message(errno));
    throwIfCancelled(stop);
    if (!file.commit())
        failWith(file);
}

} // namespace graft
