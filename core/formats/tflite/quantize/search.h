#pragma once

#include "core/formats/tflite/quantize/attempt.h"
#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

struct MixOutcome {
    Attempt attempt;
    /// Its ops are ranked.
    Report report;
    TriedMix figures;
    /// By how many decibels it misses the goal, or a guess at that. It is not positive if it meets the goal.
    double shortfall = 0;
};

/// Makes the ops that cost the outputs most for their price more precise, a few at a time, until the goal is met. Then
/// it takes back the dearest of them that prove needless. The report of the result lists all that were tried. If the
/// goal cannot be met, the result is the nearest.
MixOutcome cheapestMix(const Model& floats, const Mix& start, const std::function<MixOutcome(const Mix&)>& attempt,
                       const Progress& progress);

} // namespace graft::quantize
