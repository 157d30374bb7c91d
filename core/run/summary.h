#pragma once

#include "core/graph/tensor.h"

#include <limits>

namespace graft {

/// What a float tensor held over many runs, in a fixed amount of memory. Numbers that are not finite do not count.
struct Summary {
    static constexpr std::size_t binCount = 2048;

    struct Channel {
        double sum = 0;
        float min = std::numeric_limits<float>::infinity();
        float max = -std::numeric_limits<float>::infinity();

        static auto fields(auto& self) { return std::tie(self.sum, self.min, self.max); }

        Channel operator+(const Channel& other) const
        {
            return {sum + other.sum, std::min(min, other.min), std::max(max, other.max)};
        }
    };

    float min = std::numeric_limits<float>::infinity();
    float max = -std::numeric_limits<float>::infinity();
    /// A power of two. The bins cover -limit to limit.
    float limit = 0;
    /// Counts of an even sample of the elements.
    std::vector<float> bins;
    /// For each index along the last axis. Empty if that axis changed its size.
    std::vector<Channel> channels;
    double rows = 0;
    /// As a mask has. The largest float counts too, since kernels clamp infinity to that.
    bool hasInfinity = false;

    static auto fields(auto& self)
    {
        return std::tie(self.min, self.max, self.limit, self.bins, self.channels, self.rows, self.hasInfinity);
    }

    bool empty() const { return min > max; }
    /// The number in the middle of a bin.
    double binCenter(std::size_t bin) const { return (static_cast<double>(2 * bin + 1) / binCount - 1) * limit; }

    std::vector<float> channelMeans() const;

    /// The tensor is float32, and aligned.
    void add(const Tensor& tensor);
    void merge(Summary other);

private:
    void widen(float magnitude);
    void addChannels(std::vector<Channel> more, double count);
};

/// How far a tensor is from the one that it stands for, as sums of squares.
struct Noise {
    /// How the tensor stores numbers, and between which bounds they matter.
    struct Reading {
        float scale = 1;
        float zeroPoint = 0;
        float low = -std::numeric_limits<float>::infinity();
        float high = std::numeric_limits<float>::infinity();

        static auto fields(auto& self) { return std::tie(self.scale, self.zeroPoint, self.low, self.high); }
    };

    double signal = 0;
    double error = 0;

    static auto fields(auto& self) { return std::tie(self.signal, self.error); }

    Noise operator+(const Noise& other) const { return {signal + other.signal, error + other.error}; }

    /// `wanted` is float32, and `got` float32, int8 or int16. Both are aligned.
    void add(const Tensor& wanted, const Tensor& got, const Reading& reading);
    /// Infinite where there is no error, and minus infinity where a number became NaN or infinite.
    double decibels() const;
};

} // namespace graft
