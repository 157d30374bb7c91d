#pragma once

#include "core/io/file.h"
#include "core/io/format.h"
#include "views/scene/overlay.h"

#include <filesystem>
#include <optional>
#include <stop_token>

class QImage;

namespace graft {

struct PicturePart {
    std::shared_ptr<const Scene> scene;
    Overlay overlay;
    /// Null for the whole scene. Only a picture's sole part may leave some of its scene out.
    QRectF area;
    QString caption;
};

/// Its parts lie side by side.
using Picture = std::vector<PicturePart>;

const std::vector<FileType>& pictureTypes();
/// Throws `Error` unless the name is that of one of those.
void checkPictureExtension(const std::filesystem::path& path);

/// A file that is yet to be committed, with a warning if the format made the picture lose detail.
struct StagedPicture {
    PendingFile file;
    std::int64_t fileBytes = 0;
    std::optional<std::string> warning;
};

StagedPicture stagePicture(const Picture& picture, const Theme& theme, const std::filesystem::path& path,
                           const std::stop_token& stop = {});
QByteArray svgOf(const Picture& picture, const Theme& theme);
QImage imageOf(const Picture& picture, const Theme& theme);

void savePng(const QImage& image, const std::filesystem::path& path);

} // namespace graft
