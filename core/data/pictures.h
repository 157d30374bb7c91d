#pragma once

#include "core/data/sample_stream.h"

namespace graft {

/// In lower case, each with its dot: every raster format that Qt's plugins read.
const std::vector<std::string>& pictureExtensions();

/// Whether the input is an image of 1 or 3 channels, first or last.
bool takesPictures(const Value& input);
std::int64_t pictureChannelsOf(const Value& input);

/// How pixels become the numbers of an input: as the user chose, or else as the model states. Failing both, they span
/// the range of a quantized input, and a float one has no range.
SampleFormat formatFor(const SampleTarget& target);

/// `levels` are RGB or grey from 0 to 255, as batch, height, width and channels. A uint8 input gets them as they are.
Tensor pixelSample(std::vector<float> levels, Shape shape, const SampleTarget& target);
/// A shape of the input as batch, height, width and channels.
Shape pictureShapeOf(const Value& input, const Shape& shape);

} // namespace graft
