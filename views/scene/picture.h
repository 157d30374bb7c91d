#pragma once

#include "core/io/file.h"
#include "views/scene/overlay.h"

#include <filesystem>
#include <stop_token>

class QImage;

namespace graft {

/// Throws `Error` unless the name ends in .svg, .png or .pdf.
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
