#pragma once

#include "core/graph/model.h"
#include "core/io/file.h"

#include <filesystem>
#include <stop_token>

/// Models on disk. Every `Error` from here names the file and the cause.
namespace graft {

/// The format comes from the content.
Model loadModel(const std::filesystem::path& path);

/// A model, with the bytes that it was read from.
struct ModelFile {
    std::filesystem::path path;
    Buffer bytes;
    Model model;
};

ModelFile openModelFile(const std::filesystem::path& path);
/// For a copy of what was at that path.
ModelFile openModelFile(const std::filesystem::path& path, const Buffer& bytes);

/// Whether its weights are mapped from a file that has been written to since. Such a model is not saved.
bool isSourceChanged(const Model& model);

struct SavedModel {
    std::int64_t fileBytes = 0;
    Diagnostics warnings;
};

/// The format comes from the extension, and must be the model's. A failure leaves the old file as it was.
SavedModel saveModel(const Model& model, const std::filesystem::path& path, const std::stop_token& stop = {});

/// Writes the file without committing it, for a caller that has more to write or to report.
std::pair<SavedModel, std::vector<PendingFile>> stageModel(const Model& model, const std::filesystem::path& path,
                                                           const std::stop_token& stop = {});

} // namespace graft
