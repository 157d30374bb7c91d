#pragma once

#include "core/runtime/images.h"
#include "core/runtime/runtime.h"

namespace graft {

/// The user's own inputs: a .npy file, a .npz file keyed by input name, a picture, or a folder of those.
/// Every `Error` from here names the file and what was expected.
class Dataset {
public:
    /// Reads nothing yet but the list of files.
    explicit Dataset(const std::filesystem::path& path, ImageFormat images = {});
    /// Seeded noise in the value range of the format, which fits any model with numeric inputs.
    static Dataset random(ImageFormat range = {});

    /// Where the samples come from and how they are read, for a report.
    std::string description() const;

    /// Calls `visit` with up to `count` samples at a time, or fewer if they are large, until it returns false.
    /// Only those are in memory.
    void forEachBatch(const Model& model, const Entry& entry, std::size_t count,
                      const std::function<bool(const std::vector<Sample>&)>& visit) const;
    std::vector<Sample> firstSamples(const Model& model, const Entry& entry, std::size_t count) const;
    std::int64_t sampleCount(const Model& model, const Entry& entry) const;

    /// Whether the types and shapes suit this entry.
    bool fits(const Model& model, const Entry& entry) const;
    /// Throws if there is none.
    std::vector<Entry> fittingEntries(const Model& model) const;
    /// Throws unless it suits some entry of the model, and every sample can be read.
    void checkFits(const Model& model) const;
    /// Likewise, where the data may be for the inputs that an edit has made, or for the first ones.
    void checkFitsEither(const Model& edited, const Model& original) const;

private:
    Dataset() = default;

    /// Until `visit` returns false.
    void forEachSample(const Model& model, const Entry& entry, const std::function<bool(Sample)>& visit) const;

    std::filesystem::path m_path;
    /// Empty for random data.
    std::vector<std::filesystem::path> m_files;
    ImageFormat m_images;
};

} // namespace graft
