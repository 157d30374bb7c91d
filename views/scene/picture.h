#pragma once

#include "core/io/file.h"
#include "core/io/format.h"
#include "views/scene/overlay.h"

#include <filesystem>
#include <stop_token>

class QImage;

namespace graft {

const std::vector<FileType>& pictureTypes();
/// Throws `Error` unless the name is that of one of those.
void checkPictureExtension(const std::filesystem::path& path);

/// Writes the whole scene, and returns a warning if the format made it lose detail. A failure leaves the old file.
std::optional<std::string> savePicture(const Scene& scene, const Overlay& overlay, const Theme& theme,
                                       const std::filesystem::path& path, const std::stop_token& stop = {});

/// The same up to the last moment.
struct StagedPicture {
    PendingFile file;
    std::int64_t fileBytes = 0;
    std::optional<std::string> warning;
};

StagedPicture stagePicture(const Scene& scene, const Overlay& overlay, const Theme& theme,
                           const std::filesystem::path& path, const std::stop_token& stop = {});

void savePng(const QImage& image, const std::filesystem::path& path);

} // namespace graft
