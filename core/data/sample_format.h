#pragma once

#include "core/graph/model.h"
#include "core/graph/scales.h"

#include <array>
#include <optional>

namespace graft {

/// What files of samples do not say about themselves.
struct SampleFormat {
    /// What black and white in a picture become. The wrong range spoils a calibration.
    std::optional<Range> range;
    /// After that, each channel of the input becomes (value - mean) / deviation. One number serves all channels.
    std::vector<float> means;
    std::vector<float> deviations;
    bool isBgr = false;
    /// The type of the numbers in a raw file.
    std::optional<DType> rawType;

    bool operator==(const SampleFormat&) const = default;

    /// Throws `Error` for numbers that make no sense.
    void validate() const;
    /// What a level from 0 to 255 becomes. There must be a range.
    float numberFor(float level, std::size_t channel) const;
    /// Whether pixels become the same numbers, within rounding.
    bool scalesLike(const SampleFormat& other) const;
    /// "from -1 to 1", or with means and deviations.
    std::string scalingText() const;
    /// This, with whatever it leaves open taken from another.
    SampleFormat over(SampleFormat fallback) const;
};

/// With the scaling that the model's metadata states for an input, if it states any.
SampleFormat statedFormat(const Model& model, std::size_t graph, ValueId input);

inline constexpr std::array rawTypes{DType::UInt8, DType::Int8,    DType::Int16,   DType::UInt16, DType::Int32,
                                     DType::Int64, DType::Float16, DType::Float32, DType::Float64};

/// Throws `Error` unless a raw file can hold the type.
DType rawTypeNamed(std::string_view name);

} // namespace graft
