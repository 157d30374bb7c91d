#pragma once

#include "core/graph/model.h"

namespace graft {

/// Bytes that a model carries beside its graphs.
struct Attachment {
    std::string name;
    Buffer data;
    /// It is in the ZIP after the model, rather than a metadata entry.
    bool isPackedFile = false;
};

/// Throws `Error` if the packed files are damaged.
std::vector<Attachment> attachmentsOf(const Model& model);

/// TFLITE_METADATA decoded, text as it is, and of anything else the readable strings in it. It is cut short at about
/// `limit` bytes.
std::string previewOf(const Attachment& attachment, std::size_t limit);

} // namespace graft
