#pragma once

#include "core/graph/buffer.h"

#include <string>

namespace graft::tflite {

/// The bytes after the model proper, usually a ZIP of label files. A ZIP counts its offsets from the start of the
/// whole file, so they change when the model before it does.
class Trailer {
public:
    Trailer() = default;
    /// Takes what follows `start`. Throws `Error` if that is a ZIP that is cut off or damaged.
    Trailer(const Buffer& file, std::size_t start);

    std::vector<std::string> packedFiles() const;
    /// What the packed files claim to come to.
    std::uint64_t unpackedSize() const;
    /// The bytes to write at this position of a file. The ZIP becomes a ZIP64 if its offsets need that.
    Buffer movedTo(std::uint64_t position) const;

private:
    /// A record of the ZIP's directory. Its views point into `m_bytes`.
    struct Entry {
        std::string_view header;
        std::string_view name;
        /// Without the field of ZIP64.
        std::string extra;
        std::string_view comment;
        /// The sizes that the field of ZIP64 holds.
        std::string_view wideSizes;
        std::uint64_t unpackedSize = 0;
        /// Of its file, from the start of the trailer.
        std::uint64_t offset = 0;
    };

    void readDirectory();
    static Entry takeEntry(std::string_view& directory);
    static std::string entryAt(const Entry& entry, std::uint64_t position);

    Buffer m_bytes;
    std::vector<Entry> m_entries;
    std::size_t m_directory = 0;
    std::size_t m_endRecord = std::string_view::npos;
};

} // namespace graft::tflite
