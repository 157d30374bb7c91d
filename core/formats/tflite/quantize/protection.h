#pragma once

#include "core/formats/tflite/quantize/fragile.h"
#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

/// The ops to keep in float for the signal's sake. Options that forgo that get warnings instead.
std::vector<KeptOps> protectFragileOps(const Model& floats, Report& report);
/// The flag by which these options forgo it.
std::string_view waivingFlag(const Options& options);

} // namespace graft::quantize
