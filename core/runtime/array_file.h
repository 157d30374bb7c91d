#pragma once

#include "core/runtime/npy.h"

#include <string>

struct zip;

namespace graft {

/// A .npy or .npz file, whose arrays are read piece by piece, so that memory does not grow with them. Everything
/// throws `Error` with the cause.
class ArrayFile {
public:
    explicit ArrayFile(std::filesystem::path path);

    bool isArchive() const { return m_archive != nullptr; }
    /// The one array of a .npy file has an empty name.
    const std::vector<std::string>& names() const { return m_names; }
    /// The stream may outlive the file object.
    ArrayStream open(const std::string& name) const;

private:
    std::filesystem::path m_path;
    std::shared_ptr<zip> m_archive;
    std::vector<std::string> m_names;
};

} // namespace graft
