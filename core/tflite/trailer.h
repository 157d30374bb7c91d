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

    std::vector<std::string> packedFiles() const { return m_names; }
    /// The bytes to write at this position of a file. Throws `Error` if the ZIP cannot describe it.
    Buffer movedTo(std::uint64_t position) const;

private:
    void readDirectory(std::size_t endRecord);

    /// A field that holds a file offset, and what it points at. Both count from the start of the trailer.
    struct Pointer {
        std::size_t field;
        std::size_t target;
    };

    Buffer m_bytes;
    std::vector<Pointer> m_pointers;
    std::vector<std::string> m_names;
    bool m_isZip64 = false;
};

} // namespace graft::tflite
