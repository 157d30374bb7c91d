#include "core/runtime/images.h"

#include "core/graph/error.h"
#include "core/graph/lists.h"
#include "core/graph/permutation.h"
#include "core/io/model_file.h"

#include <QBuffer>
#include <QImageReader>

#include <cmath>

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

/// As batch, height, width and channels.
Shape imageShapeOf(const Value& input)
{
    return hasChannelsFirst(input) ? permuted(input.type.shape, toChannelsLast) : withRank(input.type.shape, 4);
}

QImage decoded(const Buffer& file)
{
    QByteArray bytes = QByteArray::fromRawData(file.text().data(), std::ssize(file));
    QBuffer device(&bytes);
    QImageReader reader(&device);
    reader.setAutoTransform(true);
    QImage image = reader.read();
    if (image.isNull())
        fail("the picture cannot be read: {}", reader.errorString().toStdString());
    return image;
}

/// One picture for each entry of the batch.
std::vector<std::uint8_t> pixelsOf(QImage image, const Shape& shape, bool isBgr)
{
    image = image.convertedTo(QImage::Format_RGB32)
                .scaled(static_cast<int>(shape[2]), static_cast<int>(shape[1]), Qt::IgnoreAspectRatio,
                        Qt::SmoothTransformation);
    std::vector<std::uint8_t> pixels;
    for (std::int64_t row = 0; row < shape[0] * shape[1]; ++row) {
        for (const QRgb pixel : std::span(
                 reinterpret_cast<const QRgb*>(image.constScanLine(static_cast<int>(row % shape[1]))), shape[2])) {
            if (shape[3] == 1)
                pixels.push_back(qGray(pixel));
            else
                append(pixels, isBgr ? std::array{qBlue(pixel), qGreen(pixel), qRed(pixel)}
                                     : std::array{qRed(pixel), qGreen(pixel), qBlue(pixel)});
        }
    }
    return pixels;
}

} // namespace

bool isImageFile(const std::filesystem::path& path)
{
    return contains(wordsOf(".jpg .jpeg .png .bmp .ppm .pgm"), extensionOf(path));
}

void checkTakesImages(const Value& input)
{
    const DType dtype = input.type.dtype;
    const bool takesPixels =
        dtype == DType::Float32 || dtype == DType::UInt8 || (dtype == DType::Int8 && !input.quantization.empty());
    if (!takesPixels || input.type.rank() < 3 || input.type.rank() > 4 || !isChannelCount(imageShapeOf(input)[3]) ||
        staticCount(input.type.shape) == 0 || staticCount(input.type.shape) > mostElements)
        fail("it is a picture, and the input '{}' is {}, not an image of 1 or 3 channels", input.name,
             typeText(input.type));
}

Tensor imageSample(const Buffer& file, const Value& input, const ImageFormat& format)
{
    const QImage image = decoded(file);
    Shape shape = imageShapeOf(input);
    const Shape own{1, image.height(), image.width()};
    for (std::size_t axis = 0; axis < own.size(); ++axis)
        shape[axis] = shape[axis] < 0 ? own[axis] : shape[axis];
    Buffer pixels = Buffer::of(pixelsOf(image, shape, format.isBgr));
    if (hasChannelsFirst(input)) {
        pixels = permuted(pixels, shape, 1, toChannelsFirst);
        shape = permuted(shape, toChannelsFirst);
    }
    shape.erase(shape.begin(), shape.end() - std::ssize(input.type.shape));
    if (input.type.dtype == DType::UInt8)
        return {DType::UInt8, shape, pixels};

    std::vector<float> numbers(pixels.size());
    std::ranges::transform(pixels.bytes(), numbers.begin(), [&](std::uint8_t level) {
        return format.low + (format.high - format.low) * static_cast<float>(level) / 255;
    });
    if (input.type.dtype == DType::Float32)
        return {DType::Float32, shape, Buffer::of(std::move(numbers))};
    std::vector<std::int8_t> stored(numbers.size());
    std::ranges::transform(numbers, stored.begin(), [&](float number) {
        const double steps = std::round(number / input.quantization.scales.front()) +
                             static_cast<double>(input.quantization.zeroPoint());
        return static_cast<std::int8_t>(std::fmin(std::fmax(steps, INT8_MIN), INT8_MAX));
    });
    return {DType::Int8, shape, Buffer::of(std::move(stored))};
}

} // namespace graft
