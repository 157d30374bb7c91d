#pragma once

#include "core/io/byte_stream.h"

#include <map>
#include <string>

struct zip;

namespace graft {

/// Everything here throws `Error` with the cause.
class ZipArchive {
public:
    explicit ZipArchive(const Buffer& bytes);
    /// Reads nothing yet but the list of its files.
    explicit ZipArchive(const std::filesystem::path& path);

    /// By its first bytes.
    static bool isArchive(const Buffer& bytes);

    const std::vector<std::string>& names() const { return m_names; }
    /// The stream may outlive this object.
    ByteStream open(const std::string& name) const;

private:
    void adopt(zip* opened, const Buffer& bytes);

    std::shared_ptr<zip> m_archive;
    std::vector<std::string> m_names;
};

/// An archive of these files, each in pieces, with no compression.
Buffer zipOf(const std::map<std::string, std::vector<Buffer>>& files);

} // namespace graft
