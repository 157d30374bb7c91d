#pragma once

#include "core/data/sample_format.h"
#include "core/graph/error.h"
#include "core/graph/tensor.h"
#include "core/run/entry.h"

#include <filesystem>
#include <functional>

/// One reader for each kind of file. Opening reads as little as it can, and throws `Error` with the cause if the file
/// does not fit the model.
namespace graft {

/// What the samples are for.
struct SampleTarget {
    const Model& model;
    const Entry& entry;
    const SampleFormat& format;

    const Value& input(std::size_t slot) const { return model.graph(entry.graph).value(entry.inputs.at(slot).value); }
    /// Throws unless there is only one.
    const Value& soleInput() const;
};

struct SampleStream {
    std::int64_t count = 0;
    /// Is called for each index in turn. The target must outlive it.
    std::function<Sample(std::int64_t)> next;
    /// The samples are made of pixels, so the format's scaling applies.
    bool holdsPixels = false;
    /// What was left out of the file, or done to it, as the end of a sentence.
    std::string remark;
};

/// The file is of no use, though the others in its folder may be.
class DamagedSample : public Error {
public:
    using Error::Error;
};

/// A .npy file, or a .npz file with an array for each input.
SampleStream openArrays(const std::filesystem::path& path, const SampleTarget& target);
SampleStream openPicture(const std::filesystem::path& path, const SampleTarget& target);
SampleStream openSound(const std::filesystem::path& path, const SampleTarget& target);
/// Numbers as text, in rows.
SampleStream openTable(const std::filesystem::path& path, const SampleTarget& target);
/// Numbers with no header.
SampleStream openRaw(const std::filesystem::path& path, const SampleTarget& target);

/// The shape of one sample, for files that have none of their own. Throws unless only the batch is dynamic.
Shape fixedShapeOf(const Value& input);
/// Real numbers in the input's type, at its own scale. Throws for NaN, and for a number that a plain integer cannot be.
Tensor sampleOf(const Tensor& numbers, const Value& input);

} // namespace graft
