#include "core/io/file.h"

#include "core/graph/error.h"
#include "core/graph/names.h"
#include "core/io/mapped_file.h"

#include <QFile>
#include <QRandomGenerator>

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {
namespace {

/// Smaller files are copied, which makes them safe from other programs that write to them.
constexpr qint64 smallestMapped = qint64{64} << 20;
constexpr std::size_t writeChunk = std::size_t{16} << 20;

[[noreturn]] void failWithErrno()
{
    fail("{}", std::generic_category().message(errno));
}

/// Writing through a link changes the file that it leads to, which need not exist yet.
std::filesystem::path behindLinks(std::filesystem::path path)
{
    constexpr int mostLinks = 40;
    std::error_code error;
    for (int count = 0; count < mostLinks && is_symlink(path, error); ++count)
        path = path.parent_path() / read_symlink(path, error);
    return path;
}

/// The permissions of the file that is to be replaced, if there is one.
std::optional<mode_t> modeOfReplaced(const std::filesystem::path& path)
{
    struct stat old {};
    if (stat(path.c_str(), &old) != 0) {
        if (errno != ENOENT)
            failWithErrno();
        return std::nullopt;
    }
    if (!S_ISREG(old.st_mode))
        fail("it is {}, not a regular file", S_ISDIR(old.st_mode) ? "a folder" : "a pipe, a socket or a device");
    if (access(path.c_str(), W_OK) != 0)
        failWithErrno();
    return old.st_mode & ACCESSPERMS;
}

void writeAll(int descriptor, std::span<const std::uint8_t> bytes, const std::stop_token& stop)
{
    while (!bytes.empty()) {
        throwIfCancelled(stop);
        const ssize_t written = write(descriptor, bytes.data(), std::min(bytes.size(), writeChunk));
        if (written < 0 && errno != EINTR)
            failWithErrno();
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
        // The disk works while the rest is copied.
        if (written > static_cast<ssize_t>(writeChunk / 16))
            sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
}

} // namespace

std::shared_ptr<QFile> openForReading(const std::filesystem::path& path)
{
    if (std::error_code error; std::filesystem::is_directory(path, error))
        fail("this is a folder, not a file");
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        failWithErrno();
    auto file = std::make_shared<QFile>();
    file->open(descriptor, QIODevice::ReadOnly | QIODevice::Unbuffered, QFileDevice::AutoCloseHandle);
    return file;
}

Buffer readFile(const std::filesystem::path& path)
{
    const auto file = openForReading(path);
    if (auto mapped = file->size() >= smallestMapped ? mapFile(file->handle()) : std::nullopt)
        return std::move(*mapped);
    const auto bytes = std::make_shared<const QByteArray>(file->readAll());
    if (file->error() != QFileDevice::NoError)
        fail("{}", file->errorString().toStdString());
    return {bytes,
            {reinterpret_cast<const std::uint8_t*>(bytes->constData()), static_cast<std::size_t>(bytes->size())}};
}

/// QSaveFile takes only Unicode names, loses the cause of a failure, and cannot wait for another file.
struct PendingFile::Temporary {
    std::filesystem::path name;
    int descriptor = -1;
    bool hasName = false;

    Temporary(const std::filesystem::path& folder, mode_t mode)
        : name(folder / fmt::format(".graft-{:016x}", QRandomGenerator::system()->generate64())),
          // A file with no name leaves nothing behind if the program is killed.
          descriptor(open((folder / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)),
          hasName(descriptor < 0)
    {
        if (hasName)
            descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0)
            failWithErrno();
    }

    ~Temporary()
    {
        close(descriptor);
        if (hasName)
            unlink(name.c_str());
    }

    Temporary(const Temporary&) = delete;
    Temporary& operator=(const Temporary&) = delete;
};

PendingFile::PendingFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces,
                         const std::stop_token& stop, Access access)
    : m_target(behindLinks(path))
{
    const auto oldMode = modeOfReplaced(path);
    const bool isPrivate = access == Access::Private;
    m_temporary = std::make_shared<Temporary>(m_target.parent_path(), isPrivate ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    const int descriptor = m_temporary->descriptor;
    if (oldMode && !isPrivate)
        fchmod(descriptor, *oldMode);
    for (const Buffer& piece : pieces)
        writeAll(descriptor, piece.bytes(), stop);
    if (std::ranges::any_of(pieces, hasChangedOnDisk))
        fail("the file that the data comes from has changed since it was opened. Open it again");
    if (fdatasync(descriptor) != 0 && errno != EINVAL)
        failWithErrno();
    throwIfCancelled(stop);
}

void PendingFile::commit()
{
    Temporary& file = *m_temporary;
    const std::string opened = fmt::format("/proc/self/fd/{}", file.descriptor);
    withFile("write", m_target, [&] {
        if (!file.hasName && linkat(AT_FDCWD, opened.c_str(), AT_FDCWD, file.name.c_str(), AT_SYMLINK_FOLLOW) != 0)
            failWithErrno();
        file.hasName = std::rename(file.name.c_str(), m_target.c_str()) != 0;
        if (file.hasName)
            failWithErrno();
    });
}

void writeFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces, const std::stop_token& stop,
               Access access)
{
    PendingFile(path, pieces, stop, access).commit();
}

void makePrivateFolder(const std::filesystem::path& path)
{
    std::error_code error;
    create_directories(path, error);
    if (!error)
        permissions(path, std::filesystem::perms::owner_all, error);
    if (error)
        fail("{}", error.message());
}

std::string extensionOf(const std::filesystem::path& path)
{
    return lowerCase(path.extension().string());
}

} // namespace graft
