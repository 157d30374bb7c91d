#include "core/data/pictures.h"

#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/io/file.h"

#include <QBuffer>
#include <QImageReader>

namespace graft {
namespace {

constexpr std::int64_t mostElements = std::int64_t{1} << 28;

bool isChannelCount(std::int64_t size)
{
    return size == 1 || size == 3;
}

bool hasChannelsFirst(const Value& input)
{
    return input.type.rank() == 4 && isChannelCount(input.type.shape[1]) && !isChannelCount(input.type.shape[3]);
}

/// The decoder would fill the rest with grey, and report no error.
bool isCutOffJpeg(std::string_view file)
{
    if (!file.starts_with("\xff\xd8"))
        return false;
    // A thumbnail has markers of its own, so this goes from segment to segment up to the scan.
    std::size_t at = 2;
    const auto byte = [&](std::size_t offset) { return std::size_t{static_cast<std::uint8_t>(file[at + offset])}; };
    while (at + 4 <= file.size() && byte(0) == 0xff && byte(1) != 0xda)
        at += byte(1) == 0xff ? 1 : 2 + (byte(2) << 8) + byte(3);
    return file.find("\xff\xd9", at) == std::string_view::npos;
}

QImage decoded(const std::filesystem::path& path)
{
    constexpr int mostMegabytes = 1024;
    QImageReader::setAllocationLimit(mostMegabytes);
    const Buffer file = readFile(path);
    if (isCutOffJpeg(file.text()))
        fail("the picture is cut off");
    QByteArray bytes = QByteArray::fromRawData(file.text().data(), std::ssize(file));
    QBuffer device(&bytes);
    device.open(QIODevice::ReadOnly);
    // The name counts only for a format that has no mark of its own.
    const QByteArray format = QImageReader::imageFormat(&device);
    if (!format.isEmpty() && !contains(pictureExtensions(), "." + format.toStdString()))
        fail("it holds {}, not pixels", format.toStdString());
    QImageReader reader(&device, format.isEmpty() ? QByteArray::fromStdString(extensionOf(path).substr(1)) : format);
    reader.setAutoTransform(true);
    QImage image = reader.read();
    if (image.isNull())
        fail("the picture cannot be read: {}", reader.errorString().toStdString());
    return image;
}

/// For an input that takes any size. All the tensors for a photo's own would need gigabytes, and strided layers want a
/// multiple of 32.
QSize freeSizeOf(QSize size)
{
    constexpr int longest = 512;
    constexpr int multiple = 32;
    if (size.width() > longest || size.height() > longest)
        size.scale(longest, longest, Qt::KeepAspectRatio);
    const auto rounded = [](int side) { return side < multiple ? std::max(side, 1) : side / multiple * multiple; };
    return {rounded(size.width()), rounded(size.height())};
}

/// The same picture for each entry of the batch.
std::vector<float> levelsOf(QImage image, const Shape& shape)
{
    const bool isDeep = image.depth() > 32 || image.format() == QImage::Format_Grayscale16;
    image.convertTo(isDeep ? QImage::Format_RGBX64 : QImage::Format_RGB32);
    image = image
                .scaled(static_cast<int>(shape[2]), static_cast<int>(shape[1]), Qt::IgnoreAspectRatio,
                        Qt::SmoothTransformation)
                .convertedTo(QImage::Format_RGBX64);
    constexpr float perLevel = 257;
    std::vector<float> levels;
    for (std::int64_t row = 0; row < shape[0] * shape[1]; ++row) {
        for (const QRgba64 pixel : std::span(
                 reinterpret_cast<const QRgba64*>(image.constScanLine(static_cast<int>(row % shape[1]))), shape[2])) {
            if (shape[3] == 3)
                append(levels, std::array{pixel.red() / perLevel, pixel.green() / perLevel, pixel.blue() / perLevel});
            else
                levels.push_back(isDeep ? qGray(pixel.red(), pixel.green(), pixel.blue()) / perLevel
                                        : qGray(pixel.toArgb32()));
        }
    }
    return levels;
}

} // namespace

const std::vector<std::string>& pictureExtensions()
{
    static const auto extensions = [] {
        std::vector<std::string> all{".jfif", ".jpe"};
        for (const QByteArray& format : QImageReader::supportedImageFormats()) {
            // Drawings need fonts, and may name other files.
            if (!format.startsWith("svg") && format != "pdf")
                all.push_back("." + format.toStdString());
        }
        sortUnique(all);
        return all;
    }();
    return extensions;
}

Shape pictureShapeOf(const Value& input, const Shape& shape)
{
    return hasChannelsFirst(input) ? permuted(shape, toChannelsLast) : withRank(shape, 4);
}

std::int64_t pictureChannelsOf(const Value& input)
{
    return pictureShapeOf(input, input.type.shape).back();
}

bool takesPictures(const Value& input)
{
    const DType dtype = input.type.dtype;
    const bool isQuantized = (dtype == DType::Int8 || dtype == DType::Int16) && input.quantization.scales.size() == 1;
    // A batch of series, such as 1×16000×1, has the rank of a picture without one.
    const Shape& shape = input.type.shape;
    if (shape.size() == 3 && shape[0] <= 1 && shape[1] > 0)
        return false;
    return (dtype == DType::Float32 || dtype == DType::UInt8 || isQuantized) && input.type.rank() >= 3 &&
           input.type.rank() <= 4 && isChannelCount(pictureChannelsOf(input)) && staticCount(input.type.shape) > 0 &&
           staticCount(input.type.shape) <= mostElements;
}

SampleFormat formatFor(const SampleTarget& target)
{
    const Value& input = target.soleInput();
    SampleFormat format =
        target.format.over(statedFormat(target.model, target.entry.graph, target.entry.inputs.front().value));
    if (input.type.dtype == DType::UInt8)
        return SampleFormat{Range{0, UINT8_MAX}}.over(format);
    if (!format.range && !isFloat(input.type.dtype))
        format.range = representedBy(input.quantization, input.type.dtype);
    return format;
}

Tensor pixelSample(std::vector<float> levels, Shape shape, const SampleTarget& target)
{
    const Value& input = target.soleInput();
    // Any range will do to compare two models. Whoever measures ranges has asked for the right one before.
    const SampleFormat format = formatFor(target).over({Range{0, 1}});
    const auto channels = static_cast<std::size_t>(shape[3]);
    for (std::size_t pixel = 0; pixel < levels.size(); pixel += channels) {
        if (format.isBgr)
            std::swap(levels[pixel], levels[pixel + channels - 1]);
        for (std::size_t channel = 0; channel < channels; ++channel)
            levels[pixel + channel] = format.numberFor(levels[pixel + channel], channel);
    }
    Buffer numbers = Buffer::of(std::move(levels));
    if (hasChannelsFirst(input)) {
        numbers = permuted(numbers, shape, sizeof(float), toChannelsFirst);
        shape = permuted(shape, toChannelsFirst);
    }
    shape.erase(shape.begin(), shape.end() - std::ssize(input.type.shape));
    const Value bytes{.type = input.type, .quantization = {{1}, {0}}};
    return sampleOf({DType::Float32, shape, numbers}, input.type.dtype == DType::UInt8 ? bytes : input);
}

SampleStream openPicture(const std::filesystem::path& path, const SampleTarget& target)
{
    const Value& input = target.soleInput();
    if (!takesPictures(input))
        fail("it is a picture, and the input '{}' is {}, not an image of 1 or 3 channels", input.name,
             typeText(input.type));
    const auto read = [path, &input, &target](std::int64_t) -> Sample {
        QImage image;
        try {
            image = decoded(path);
        } catch (const Error& error) {
            throw DamagedSample(error.what());
        }
        Shape shape = pictureShapeOf(input, input.type.shape);
        const QSize free = freeSizeOf(image.size());
        const Shape own{1, free.height(), free.width()};
        // A size that the file suggests is one that the model is known to take.
        const Shape suggested = pictureShapeOf(input, input.concreteShape());
        for (std::size_t axis = 0; axis < own.size(); ++axis)
            shape[axis] = shape[axis] >= 0 || (axis > 0 && suggested[axis] > 1) ? suggested[axis] : own[axis];
        return {pixelSample(levelsOf(std::move(image), shape), shape, target)};
    };
    return {1, read, true};
}

} // namespace graft
