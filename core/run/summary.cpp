#include "core/run/summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// Each column is summed in the same order either way, so results do not depend on the processor.
// The choice is made while the program loads, which is too early for ThreadSanitizer.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GRAFT_WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define GRAFT_WIDEST_VECTORS
#endif

namespace graft {
namespace {

/// How many elements of one tensor go into the bins. The range comes from all of them.
constexpr std::size_t mostBinned = 4096;

template <typename Number>
std::span<const Number> elementsOf(const Tensor& tensor)
{
    return {reinterpret_cast<const Number*>(tensor.data.data()), tensor.data.size() / sizeof(Number)};
}

/// Sums and extremes by column, which the compiler turns into vector instructions.
struct Columns {
    std::vector<float> sums;
    std::vector<float> lows;
    std::vector<float> highs;

    Columns(std::span<const float> numbers, std::size_t width)
        : sums(width),
          lows(width, std::numeric_limits<float>::infinity()),
          highs(width, -std::numeric_limits<float>::infinity())
    {
        add(numbers, width);
    }

    GRAFT_WIDEST_VECTORS void add(std::span<const float> numbers, std::size_t width)
    {
        constexpr std::size_t rowsAtOnce = 4;
        for (; numbers.size() >= rowsAtOnce * width; numbers = numbers.subspan(rowsAtOnce * width))
            addRows<rowsAtOnce>(numbers.data(), width, sums.data(), lows.data(), highs.data());
        while (!numbers.empty()) {
            const std::size_t count = std::min(width, numbers.size());
            addRows<1>(numbers.data(), count, sums.data(), lows.data(), highs.data());
            numbers = numbers.subspan(count);
        }
    }

    template <std::size_t RowCount>
    [[gnu::always_inline]] static void addRows(const float* __restrict rows, std::size_t width, float* __restrict sums,
                                               float* __restrict lows, float* __restrict highs)
    {
        for (std::size_t column = 0; column < width; ++column) {
            float sum = sums[column];
            float low = lows[column];
            float high = highs[column];
            for (std::size_t row = 0; row < RowCount; ++row) {
                const float number = rows[row * width + column];
                sum += number;
                low = number < low ? number : low;
                high = number > high ? number : high;
            }
            sums[column] = sum;
            lows[column] = low;
            highs[column] = high;
        }
    }
};

template <typename Number>
void addErrors(Noise& noise, std::span<const float> wanted, std::span<const Number> got, const Noise::Reading& reading)
{
    // Enough for a tenth of a decibel. An odd stride meets every channel of the usual counts.
    constexpr std::size_t mostCompared = 16384;
    const std::size_t count = std::min(wanted.size(), got.size());
    const std::size_t stride = count <= mostCompared ? 1 : (count / mostCompared / 6) * 6 + 7;
    const auto [scale, zeroPoint, low, high] = reading;
    Noise sums;
    for (std::size_t index = 0; index < count; index += stride) {
        const double exact = std::clamp(wanted[index], low, high);
        const double error = std::clamp((static_cast<float>(got[index]) - zeroPoint) * scale, low, high) - exact;
        if (!(std::abs(exact) < std::numeric_limits<float>::max()))
            continue;
        sums.signal += exact * exact;
        sums.error += std::isnan(error) ? INFINITY : error * error;
    }
    noise = noise + sums;
}

} // namespace

void Summary::add(const Tensor& tensor)
{
    constexpr std::size_t narrowestRow = 64;
    const auto numbers = elementsOf<float>(tensor);
    if (numbers.empty())
        return;
    const auto depth = static_cast<std::size_t>(tensor.shape.empty() ? 1 : tensor.shape.back());
    const Columns columns(numbers, depth * ((narrowestRow + depth - 1) / depth));
    const std::array extremes{std::ranges::min(columns.lows), std::ranges::max(columns.highs)};
    constexpr float largest = std::numeric_limits<float>::max();
    const bool isUnbounded = extremes[0] <= -largest || extremes[1] >= largest;
    hasInfinity |= isUnbounded;
    for (const float number : isUnbounded ? numbers : std::span<const float>(extremes)) {
        if (std::abs(number) < largest)
            std::tie(min, max) = std::pair(std::min(min, number), std::max(max, number));
    }
    if (empty())
        return;
    widen(std::max(-min, max));

    std::size_t stride = numbers.size() / mostBinned + 1;
    while (std::gcd(stride, depth) != 1)
        ++stride;
    const float perUnit = binCount / 2.0F / limit;
    // Half of the numbers may fall in one bin, and integers are counted up much faster than floats.
    std::array<int, binCount> counts{};
    for (std::size_t index = 0; index < numbers.size(); index += stride) {
        if (const float position = numbers[index] * perUnit + binCount / 2.0F; position >= 0 && position <= binCount)
            ++counts[std::min<std::size_t>(static_cast<int>(position), binCount - 1)];
    }
    std::ranges::transform(bins, counts, bins.begin(),
                           [](float sum, int count) { return sum + static_cast<float>(count); });
    std::vector<Channel> found(depth);
    for (std::size_t first = 0; first < columns.sums.size(); first += depth) {
        for (std::size_t column = first; Channel & channel : found) {
            channel = channel + Channel{columns.sums[column], columns.lows[column], columns.highs[column]};
            ++column;
        }
    }
    addChannels(std::move(found), static_cast<double>(numbers.size()) / static_cast<double>(depth));
}

std::vector<float> Summary::channelMeans() const
{
    std::vector<float> means(channels.size());
    std::ranges::transform(channels, means.begin(),
                           [&](const Channel& each) { return static_cast<float>(each.sum / rows); });
    return means;
}

void Summary::merge(Summary other)
{
    hasInfinity |= other.hasInfinity;
    if (other.empty())
        return;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    widen(other.limit);
    other.widen(limit);
    std::ranges::transform(bins, other.bins, bins.begin(), std::plus());
    addChannels(std::move(other.channels), other.rows);
}

void Summary::widen(float magnitude)
{
    constexpr float smallest = 0x1p-40F;
    constexpr float largest = 0x1p127F;
    if (bins.empty()) {
        bins.resize(binCount);
        limit = std::clamp(std::exp2(std::ceil(std::log2(magnitude))), smallest, largest);
    }
    while (limit < std::min(magnitude, largest)) {
        std::vector<float> halved(binCount);
        for (std::size_t bin = 0; bin < binCount; ++bin)
            halved[binCount / 4 + bin / 2] += bins[bin];
        bins = std::move(halved);
        limit *= 2;
    }
}

void Summary::addChannels(std::vector<Channel> more, double count)
{
    if (rows == 0)
        channels = std::move(more);
    else if (more.size() == channels.size())
        std::ranges::transform(channels, more, channels.begin(), std::plus());
    else
        channels.clear();
    rows += count;
}

void Noise::add(const Tensor& wanted, const Tensor& got, const Reading& reading)
{
    const auto reference = elementsOf<float>(wanted);
    if (got.dtype == DType::Int8)
        addErrors(*this, reference, elementsOf<std::int8_t>(got), reading);
    else if (got.dtype == DType::Int16)
        addErrors(*this, reference, elementsOf<std::int16_t>(got), reading);
    else
        addErrors(*this, reference, elementsOf<float>(got), {1, 0, reading.low, reading.high});
}

double Noise::decibels() const
{
    return error == 0 ? std::numeric_limits<double>::infinity() : 10 * std::log10(std::max(signal, 1e-30) / error);
}

} // namespace graft
