#include "views/scene/picture.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/print.h"
#include "core/io/file.h"
#include "views/scene/painter.h"
#include "views/scene/svg_surface.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>

#include <cmath>
#include <png.h>

namespace graft {
namespace {

/// The longest side that Qt paints on, and the most pixels that are worth holding.
constexpr double longestImageSide = 32000;
constexpr double mostPixels = 100e6;
/// PDF readers refuse a page of over 200 inches.
constexpr double longestPageSide = 14400;

class Subject {
public:
    Subject(const Picture& picture, const Theme& theme) : m_picture(picture), m_theme(theme)
    {
        for (const PicturePart& part : picture) {
            // Tags reach beyond their boxes.
            const double side = part.overlay.marks.empty() ? 24 : 140;
            QRectF area =
                part.area.isNull() ? part.scene->boundsWithLabels().adjusted(-side, -32, side, 24) : part.area;
            area.setTop(area.top() - (part.caption.isEmpty() ? 0 : captionHeight));
            const QRectF& whole = m_areas.emplace_back(area.toAlignedRect());
            m_size = {m_size.width() + whole.width(), std::max(m_size.height(), whole.height())};
        }
    }

    const QSizeF& size() const { return m_size; }
    double longestSide() const { return std::max(m_size.width(), m_size.height()); }

    void paint(QPaintDevice& device, double scale, double detail) const
    {
        QPainter painter(&device);
        painter.scale(scale, scale);
        PainterSurface surface(painter);
        paint(surface, detail);
    }

    std::vector<Buffer> svg() const
    {
        SvgSurface surface(m_size.toSize());
        paint(surface, 1);
        return std::move(surface).finish();
    }

    void paint(Surface& surface, double detail) const
    {
        surface.rectangle({{}, m_size}, 0, m_theme.canvas, Qt::NoPen);
        for (std::size_t index = 0; const PicturePart& part : m_picture) {
            const QRectF& area = m_areas[index++];
            surface.text(part.caption, {area.width() / 2, captionHeight * 2 / 3}, Surface::Anchor::Middle,
                         SceneStyle().title, m_theme.muted);
            surface.translate(-area.topLeft());
            paintScene(surface, *part.scene, part.overlay, m_theme, area, detail);
            surface.translate(area.topRight());
        }
    }

    /// Twice the size, or as much as an image may have.
    double imageScale() const
    {
        return std::min(
            {2.0, longestImageSide / longestSide(), std::sqrt(mostPixels / (m_size.width() * m_size.height()))});
    }

    QImage image() const
    {
        QImage image((m_size * imageScale()).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        image.fill(m_theme.canvas);
        paint(image, imageScale(), imageScale());
        return image;
    }

private:
    static constexpr double captionHeight = 28;

    const Picture& m_picture;
    const Theme& m_theme;
    std::vector<QRectF> m_areas;
    QSizeF m_size{0, 0};
};

void paintPdf(const Subject& subject, QIODevice& output)
{
    const double scale = std::min(1.0, longestPageSide / subject.longestSide());
    QPdfWriter writer(&output);
    writer.setCreator("Graft");
    writer.setResolution(72);
    writer.setPageSize(QPageSize(subject.size() * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    subject.paint(writer, scale, 1);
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

QByteArray svgOf(const Picture& picture, const Theme& theme)
{
    QByteArray text;
    for (const Buffer& piece : Subject(picture, theme).svg())
        text.append(QByteArrayView(piece.text()));
    return text;
}

QImage imageOf(const Picture& picture, const Theme& theme)
{
    return Subject(picture, theme).image();
}

StagedPicture stagePicture(const Picture& picture, const Theme& theme, const std::filesystem::path& path,
                           const std::stop_token& stop)
{
    checkPictureExtension(path);
    const Subject subject(picture, theme);
    if (extensionOf(path) == ".svg") {
        return withFile("write", path, [&] {
            const std::vector<Buffer> pieces = subject.svg();
            StagedPicture staged{PendingFile(path, pieces, stop)};
            for (const Buffer& piece : pieces)
                staged.fileBytes += std::ssize(piece);
            return staged;
        });
    }
    const double scale = extensionOf(path) == ".png" ? subject.imageScale() : 1;
    StagedPicture staged = stagePainted(path, stop, [&](QIODevice& output) {
        if (extensionOf(path) == ".pdf")
            paintPdf(subject, output);
        else if (!subject.image().save(&output, "PNG"))
            fail("there is not enough memory for the picture");
    });
    if (scale < 0.75)
        staged.warning =
            fmt::format("The graph is too large for a PNG, so it was drawn at {:.0f}%. SVG and PDF keep every detail.",
                        100 * scale);
    return staged;
}

void savePng(const QImage& image, const std::filesystem::path& path)
{
    // Qt's writer tries every filter on every row, which takes longer than drawing the window.
    const QImage pixels = image.convertToFormat(QImage::Format_RGB888);
    png_image form{.version = PNG_IMAGE_VERSION,
                   .width = static_cast<png_uint_32>(pixels.width()),
                   .height = static_cast<png_uint_32>(pixels.height()),
                   .format = PNG_FORMAT_RGB,
                   .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(form);
    // Little of it is used, so it is not cleared.
    const auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(size); // NOLINT(*-avoid-c-arrays)
    withFile("write", path, [&] {
        if (png_image_write_to_memory(&form, bytes.get(), &size, 0, pixels.constBits(),
                                      static_cast<png_int_32>(pixels.bytesPerLine()), nullptr) == 0)
            fail("the picture is empty");
        writeFile(path, {Buffer(nullptr, {bytes.get(), size})});
    });
}

} // namespace graft
