#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"

namespace graft::quantize {

/// LiteRT cannot show what an LSTM or an SVDF holds inside. So their inputs are tapped, their steps are computed again
/// here, and the ranges are stored in the model, as TensorFlow's calibrator stores them.
Model withRecurrentRanges(Model model, const Calibration& calibration, const Options& options, const Dataset& data,
                          Runtime& runtime, const std::stop_token& stop);

} // namespace graft::quantize
