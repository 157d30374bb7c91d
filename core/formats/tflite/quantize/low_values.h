#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"

namespace graft::quantize {

/// A mask before a SOFTMAX, or padding before a maximum, only has to be low enough for that reader. This raises such
/// values, which would leave the real numbers no steps, and corrects the summaries of the tensors that hold them.
/// Those get no bins, and whatever lies below their minimum does not matter.
Model withLowValuesRaised(Model model, Calibration& calibration, const Options& options);

} // namespace graft::quantize
