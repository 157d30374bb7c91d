#pragma once

#include "core/formats/tflite/quantize/options.h"
#include "core/rewrite/driver.h"

namespace graft::quantize {

/// The model in the form that the quantizer expects, which computes the same: its weights are plain float32
/// constants, and ops that integer kernels can do in another way are spelled in that way. Ops in uint8
/// become int8. Weights that were symmetric
/// int8, or were trained to be, keep their scales.
Model prepared(const Model& original, const Options& options, const Evaluator& evaluator, const std::stop_token& stop);

} // namespace graft::quantize
