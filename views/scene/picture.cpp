#include "views/scene/picture.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "views/scene/painter.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <cmath>

namespace graft {
namespace {

/// The longest side that Qt paints on, and the most pixels that are worth holding.
constexpr double longestImageSide = 32000;
constexpr double mostPixels = 100e6;
/// PDF readers refuse a page of over 200 inches.
constexpr double longestPageSide = 14400;

struct Subject {
    const Scene& scene;
    const Overlay& overlay;
    const Theme& theme;
    QRectF bounds = scene.boundsWithLabels();

    QRectF area() const
    {
        // Tags reach beyond their boxes.
        const double side = overlay.marks.empty() ? 24 : 140;
        return bounds.adjusted(-side, -32, side, 24).toAlignedRect();
    }
    double longestSide() const { return std::max(area().width(), area().height()); }

    void paint(QPaintDevice& device, double scale, double detail) const
    {
        QPainter painter(&device);
        painter.scale(scale, scale);
        painter.translate(-area().topLeft());
        painter.fillRect(area(), theme.canvas);
        paintScene(painter, scene, overlay, theme, area(), detail);
    }
};

void paintSvg(const Subject& subject, QIODevice& output)
{
    QSvgGenerator generator;
    generator.setOutputDevice(&output);
    generator.setResolution(96);
    generator.setSize(subject.area().size().toSize());
    generator.setViewBox(QRectF({}, subject.area().size()));
    generator.setTitle("Model graph");
    generator.setDescription("Drawn by Graft");
    subject.paint(generator, 1, 1);
}

void paintPdf(const Subject& subject, QIODevice& output)
{
    const double scale = std::min(1.0, longestPageSide / subject.longestSide());
    QPdfWriter writer(&output);
    writer.setCreator("Graft");
    writer.setResolution(72);
    writer.setPageSize(QPageSize(subject.area().size() * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    subject.paint(writer, scale, 1);
}

/// Returns the scale that it had to use.
double paintPng(const Subject& subject, QIODevice& output)
{
    const QSizeF size = subject.area().size();
    const double scale = std::min(
        {2.0, longestImageSide / subject.longestSide(), std::sqrt(mostPixels / (size.width() * size.height()))});
    QImage image((size * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(subject.theme.canvas);
    subject.paint(image, scale, scale);
    if (!image.save(&output, "PNG"))
        fail("there is not enough memory for the picture");
    return scale;
}

template <typename Paint>
StagedPicture stagePainted(const std::filesystem::path& path, const std::stop_token& stop, Paint paint)
{
    return withFile("write", path, [&] {
        QBuffer output;
        output.open(QIODevice::WriteOnly);
        paint(output);
        const Buffer bytes =
            Buffer::ofText({output.data().constData(), static_cast<std::size_t>(output.data().size())});
        return StagedPicture{PendingFile(path, {bytes}, stop), std::ssize(bytes)};
    });
}

} // namespace

const std::vector<FileType>& pictureTypes()
{
    static const std::vector<FileType> types{
        {"SVG picture", {".svg"}}, {"PNG picture", {".png"}}, {"PDF document", {".pdf"}}};
    return types;
}

void checkPictureExtension(const std::filesystem::path& path)
{
    std::vector<std::string_view> extensions;
    for (const FileType& type : pictureTypes())
        append(extensions, type.extensions);
    if (!contains(extensions, extensionOf(path)))
        failFully("Cannot write {}: the name of a picture must end in {}.", path.string(),
                  alternativesText(extensions));
}

StagedPicture stagePicture(const Scene& scene, const Overlay& overlay, const Theme& theme,
                           const std::filesystem::path& path, const std::stop_token& stop)
{
    checkPictureExtension(path);
    const Subject subject{scene, overlay, theme};
    double scale = 1;
    StagedPicture staged = stagePainted(path, stop, [&](QIODevice& output) {
        if (extensionOf(path) == ".svg")
            paintSvg(subject, output);
        else if (extensionOf(path) == ".pdf")
            paintPdf(subject, output);
        else
            scale = paintPng(subject, output);
    });
    if (scale < 0.75)
        staged.warning =
            fmt::format("The graph is too large for a PNG, so it was drawn at {:.0f}%. SVG and PDF keep every detail.",
                        100 * scale);
    return staged;
}

void savePng(const QImage& image, const std::filesystem::path& path)
{
    // For a PNG, Qt takes this as zlib's quickest level.
    constexpr int quality = 80;
    stagePainted(path, {}, [&](QIODevice& output) {
        if (!image.save(&output, "PNG", quality))
            fail("the picture is empty");
    }).file.commit();
}

} // namespace graft
