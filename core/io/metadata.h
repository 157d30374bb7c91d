#pragma once

#include "core/graph/buffer.h"
#include "core/graph/ids.h"

#include <string>
#include <vector>

/// What a file may carry beside its graphs.
namespace graft {

struct Attachment {
    std::string name;
    Buffer data;
    /// It is in an archive within the file, rather than a metadata entry.
    bool isPackedFile = false;
    /// Its contents as text, where the format knows their schema.
    std::string decoded;
};

/// The decoded contents, text as it is, and of anything else the readable strings in it. It is cut short at about
/// `limit` bytes.
std::string previewOf(const Attachment& attachment, std::size_t limit);

struct TensorMetadata {
    std::string name;
    std::string description;
    /// A pixel from 0 to 255 becomes (pixel - mean) / deviation. Each has one number, or one for each channel; both are
    /// empty if it does not say.
    std::vector<float> means;
    std::vector<float> deviations;
    /// Zero if it does not say.
    std::uint32_t sampleRate = 0;
    std::vector<std::string> files;

    /// "mean 127.5, deviation 127.5"; empty if there is none.
    std::string normalizationText() const;
    /// "pictures run from -1 to 1"; empty unless that holds for all channels.
    std::string rangeText() const;
};

struct MetadataChange {
    /// What the normalization is for. It may be left open where only one input can be meant.
    ValueId input = noValue;
    /// What is empty stays as it is.
    std::vector<float> means;
    std::vector<float> deviations;
    std::vector<std::string> labels;
    /// The name that they are packed under.
    std::string labelsName;
    /// The main graph is another one than that which the metadata describes.
    bool forgetsTensors = false;
};

} // namespace graft
