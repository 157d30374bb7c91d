#pragma once

#include "core/formats/tflite/quantize/fragile.h"
#include "core/formats/tflite/quantize/report.h"

#include <functional>

/// Keeps ops in float when an output measures near 0 dB, whatever the cause.
namespace graft::quantize {

inline constexpr double ruinedBelow = 6;

/// The outputs that have next to no signal left.
std::vector<OutputReport> ruinedOutputs(const Report& report);

/// The outputs of a report on the model with these ops of each graph in float as well.
using Trial = std::function<Report(const std::vector<KeptOps>&)>;

/// Few ops that, kept in float, bring the ruined outputs back. There are none if even all of them do not.
std::vector<KeptOps> opsToBlame(const Model& floats, const Report& report, const Trial& trial);

} // namespace graft::quantize
