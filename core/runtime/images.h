#pragma once

#include "core/graph/tensor.h"
#include "core/graph/value.h"

#include <filesystem>

/// Pictures as inputs. Each function throws `Error` with the cause.
namespace graft {

/// How pixels become numbers. A model does not say, and the wrong range spoils a calibration.
struct ImageFormat {
    /// What black and white become.
    float low = 0;
    float high = 1;
    bool isBgr = false;

    bool operator==(const ImageFormat&) const = default;
};

bool isImageFile(const std::filesystem::path& path);
/// Throws unless the input is an image of 1 or 3 channels, first or last.
void checkTakesImages(const Value& input);
/// The picture, stretched to the size of the input. A uint8 input gets the pixels as they are.
Tensor imageSample(const Buffer& file, const Value& input, const ImageFormat& format);

} // namespace graft
