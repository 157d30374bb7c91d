#include "views/reports/channel_images.h"

#include <QColor>
#include <QPainter>

#include <cmath>

namespace graft {
namespace {

constexpr int longestSide = 160;
constexpr std::int64_t mostChannels = 256;

/// The first sample of a tensor, as rows, columns and channels.
class Planes {
public:
    explicit Planes(const ConstantView& numbers) : m_numbers(numbers)
    {
        const Shape& shape = numbers.value().type.shape;
        if (shape.size() == 4) {
            // The file does not say where the channels are, but pictures are mostly square, and have few of them.
            m_isChannelsFirst = (shape[2] == shape[3] && shape[1] != shape[2]) || (shape[1] == 3 && shape[3] > 4);
            std::tie(height, width, channels) =
                m_isChannelsFirst ? std::tuple(shape[2], shape[3], shape[1]) : std::tuple(shape[1], shape[2], shape[3]);
        } else if (shape.size() == 2 || shape.size() == 3) {
            std::tie(height, width, channels) = std::tuple(shape[shape.size() - 2], shape.back(), 1);
        }
    }

    bool isImage() const { return height > 1 && width > 1 && m_numbers.size() > 0; }

    double at(std::int64_t row, std::int64_t column, std::int64_t channel) const
    {
        const std::int64_t pixel = row * width + column;
        return m_numbers.at(
            static_cast<std::size_t>(m_isChannelsFirst ? channel * height * width + pixel : pixel * channels + channel),
            true);
    }

    template <typename ColorAt>
    QImage painted(ColorAt colorAt) const
    {
        const double scale = static_cast<double>(longestSide) / static_cast<double>(std::max(width, height));
        const auto sideFor = [&](std::int64_t size) {
            return std::max(static_cast<int>(static_cast<double>(size) * scale), 8);
        };
        QImage image(sideFor(width), sideFor(height), QImage::Format_ARGB32);
        for (int y = 0; y < image.height(); ++y) {
            for (int x = 0; x < image.width(); ++x)
                image.setPixel(x, y, colorAt(y * height / image.height(), x * width / image.width()));
        }
        return image;
    }

    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t channels = 0;

private:
    const ConstantView& m_numbers;
    bool m_isChannelsFirst = false;
};

int levelOf(double number, const Statistics& range)
{
    return range.max > range.min && std::isfinite(number)
               ? static_cast<int>(255 * std::clamp((number - range.min) / (range.max - range.min), 0.0, 1.0))
               : 0;
}

QImage colorPicture(const Planes& planes, const Statistics& range)
{
    return planes.painted([&](std::int64_t row, std::int64_t column) {
        const auto level = [&](std::int64_t channel) {
            return levelOf(planes.at(row, column, std::min(channel, planes.channels - 1)), range);
        };
        return qRgb(level(0), level(1), level(2));
    });
}

} // namespace

std::vector<ChannelImage> channelImages(const ConstantView& numbers, const Statistics& statistics)
{
    const Planes planes(numbers);
    std::vector<ChannelImage> images;
    if (planes.isImage() && planes.channels == 3)
        images.push_back({"RGB", colorPicture(planes, statistics)});
    for (std::int64_t channel = 0; planes.isImage() && channel < std::min(planes.channels, mostChannels); ++channel) {
        const bool isLast = channel == mostChannels - 1 && planes.channels > mostChannels;
        images.push_back({isLast ? QString("%1, of %2").arg(channel).arg(planes.channels) : QString::number(channel),
                          planes.painted([&](std::int64_t row, std::int64_t column) {
                              const double number = planes.at(row, column, channel);
                              const int level = levelOf(number, statistics);
                              return std::isfinite(number) ? qRgb(level, level, level) : qRgb(255, 0, 0);
                          })});
    }
    return images;
}

QImage maskOver(const ConstantView& mask, const ConstantView& picture)
{
    constexpr int strongest = 170;
    const Planes classes(mask);
    const Planes pixels(picture);
    if (!classes.isImage() || !pixels.isImage() || mask.value().type.shape.size() != 4 ||
        picture.value().type.shape.size() != 4 || pixels.channels > 4)
        return {};
    const Statistics range = mask.statistics(true);
    const QImage tint = classes.painted([&](std::int64_t row, std::int64_t column) {
        if (classes.channels == 1)
            return qRgba(255, 0, 200, levelOf(classes.at(row, column, 0), range) * strongest / 255);
        std::int64_t best = 0;
        for (std::int64_t channel = 1; channel < classes.channels; ++channel)
            best = classes.at(row, column, channel) > classes.at(row, column, best) ? channel : best;
        // The golden angle keeps the hues of neighbouring classes apart.
        return QColor::fromHsv(static_cast<int>((175 + best * 137) % 360), 255, 255, best == 0 ? 0 : strongest).rgba();
    });
    QImage result = colorPicture(pixels, picture.statistics(true));
    QPainter(&result).drawImage(result.rect(), tint);
    return result;
}

} // namespace graft
