#pragma once

#include "core/formats/tflite/quantize/plan.h"
#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

/// The rows of a report: each op that a plan quantizes or leaves in float, with no errors yet.
std::vector<OpReport> listedOps(const Model& original, const Model& floats, const Plan& plan, const Options& options);

} // namespace graft::quantize
