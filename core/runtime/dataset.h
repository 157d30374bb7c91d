#pragma once

#include "core/runtime/runtime.h"

namespace graft {

/// The user's own inputs: a .npy file, a .npz file keyed by input name, or a folder of those.
/// Every `Error` from here names the file and what was expected.
class Dataset {
public:
    /// Reads nothing yet but the list of files.
    explicit Dataset(const std::filesystem::path& path);

    /// Calls `visit` for each sample, holding one file in memory at a time.
    void forEachSample(const Model& model, const Entry& entry, const std::function<void(Sample)>& visit) const;

    /// Whether every file suits this entry.
    bool fits(const Model& model, const Entry& entry) const;
    /// Throws unless it suits some entry of the model.
    void checkFits(const Model& model) const;

private:
    std::vector<std::filesystem::path> m_files;
};

} // namespace graft
