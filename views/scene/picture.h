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

/// The whole scene in a file that is yet to be committed, with a warning if the format made it lose detail.
struct StagedPicture {
    PendingFile file;
    std::int64_t fileBytes = 0;
    std::optional<std::string> warning;
};

StagedPicture stagePicture(const Scene& scene, const Overlay& overlay, const Theme& theme,
                           const std::filesystem::path& path, const std::stop_token& stop = {});

void savePng(const QImage& image, const std::filesystem::path& path);

} // namespace graft
