#include "core/io/file.h"

#include "core/graph/error.h"

#include <QFile>
#include <QSaveFile>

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
    const auto file = std::make_shared<QFile>(path);
    if (!file->open(QIODevice::ReadOnly))
        failWith(*file);
    if (file->size() >= smallestMapped) {
        if (const uchar* mapped = file->map(0, file->size()))
            return {file, {mapped, static_cast<std::size_t>(file->size())}};
    }
    const auto bytes = std::make_shared<const QByteArray>(file->readAll());
    if (file->error() != QFileDevice::NoError)
        failWith(*file);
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
        }
    }
    // Committing does not notice every failure to write out the last of its buffer.
    if (!file.flush() || !file.commit())
        failWith(file);
}

} // namespace graft
