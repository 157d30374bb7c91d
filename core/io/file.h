#pragma once

#include "core/graph/buffer.h"
#include "core/graph/error.h"

#include <filesystem>
#include <stop_token>

class QFile;

/// Files by their real names, which need not be UTF-8. Everything here throws `Error` with the cause.
namespace graft {

std::shared_ptr<QFile> openForReading(const std::filesystem::path& path);
/// Large files are mapped, and read only where they are used.
Buffer readFile(const std::filesystem::path& path);

enum class Access : std::uint8_t { Usual, Private };

/// Bytes that are on the disk, but not yet under their name. Dropping it leaves the old file as it was.
class PendingFile {
public:
    /// Refuses to stand in for anything but a regular file. The pieces may be mapped from the old one.
    PendingFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces, const std::stop_token& stop = {},
                Access access = Access::Usual);

    /// Its error names the file.
    void commit();

private:
    struct Temporary;

    std::filesystem::path m_target;
    std::shared_ptr<Temporary> m_temporary;
};

void writeFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces, const std::stop_token& stop = {},
               Access access = Access::Usual);

/// Makes the folder if need be, and closes it to other users.
void makePrivateFolder(const std::filesystem::path& path);

/// Runs work on a file, and turns the cause of a failure into "Cannot open model.tflite: cause."
template <typename Work>
auto withFile(std::string_view verb, const std::filesystem::path& path, Work work)
{
    try {
        return work();
    } catch (const FullError&) {
        throw;
    } catch (const Error& error) {
        failFully("Cannot {} {}: {}.", verb, path.string(), error.what());
    } catch (const std::bad_alloc&) {
        failFully("Cannot {} {}: there is not enough memory.", verb, path.string());
    }
}

/// In lower case, with its dot.
std::string extensionOf(const std::filesystem::path& path);

} // namespace graft
