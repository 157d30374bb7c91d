#pragma once

#include "core/formats/tflite/quantize/attempt.h"
#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

/// Runs a float model and a quantized one side by side, on the first samples of each entry. Its calls fill in a report,
/// or return why they cannot.
struct ErrorMeter {
    const Model& floats;
    std::vector<TestSamples> tests;
    Runtime& runtime;
    std::stop_token stop;

    /// On the samples that were held out, or else on a few. With `onAll`, on all that there are, and only with the
    /// fastest kernels.
    std::string measureOutputs(Report& report, const Attempt& made, bool onAll = false) const;
    /// Of the ops that the report lists.
    std::string measureOps(Report& report, const Attempt& made) const;
    /// How many samples the outputs are usually measured on.
    static std::size_t usualCount(const TestSamples& test);
};

} // namespace graft::quantize
