#pragma once

#include "core/graph/buffer.h"
#include "core/graph/error.h"

#include <filesystem>

/// A MediaPipe .task file is a ZIP of models, and of other such files. A path leads into it as into a folder:
/// "hands.task/hand_detector.tflite".
namespace graft {

/// The path names a bundle, and not which of its models is meant.
class SeveralModels : public FullError {
public:
    SeveralModels(const std::filesystem::path& bundle, std::vector<std::string> names);

    /// Each as a path within the bundle.
    const std::vector<std::string>& names() const { return *m_names; }

private:
    std::shared_ptr<const std::vector<std::string>> m_names;
};

/// The path itself, or the bundle that it leads into.
std::filesystem::path fileHolding(const std::filesystem::path& path);

/// The bytes of a file, or of a model in a bundle. A bundle with one model stands for that. Throws `SeveralModels`, or
/// `Error` with the cause.
Buffer readThroughBundles(const std::filesystem::path& path);

} // namespace graft
