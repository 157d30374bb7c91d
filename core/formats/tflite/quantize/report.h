#pragma once

#include "core/data/calibration.h"
#include "core/formats/tflite/quantize/options.h"

namespace graft::quantize {

struct OpReport {
    std::size_t graph = 0;
    NodeId node = noNode;
    std::string op;
    std::string name;
    /// Empty for an op that was quantized.
    std::string whyFloat;
    /// Signal over noise in its first float result, in decibels: from the exact inputs, and in the whole model.
    std::optional<double> own;
    std::optional<double> accumulated;
    /// The tensor of the float model that it makes, and the numbers that its integers reach.
    ValueId result = noValue;
    std::optional<Range> range;
};

struct OutputReport {
    std::string name;
    double decibels = 0;
    std::size_t graph = 0;
    ValueId tensor = noValue;
    /// The float model gives more than zeros there.
    bool hasSignal = true;
    /// Its rows are picked by scores, so that a near tie puts others in their place.
    bool isPicked = false;
};

struct Report {
    Options options;
    /// Where the ranges come from, as the end of a sentence. Empty for a mode that needs none.
    std::string rangeSource;
    /// How many samples the errors were measured on, and what those are; or why they were not.
    std::string errorSource;
    std::vector<OpReport> ops;
    /// Each has the lower of its results on XNNPACK and on the builtin kernels.
    std::vector<OutputReport> outputs;
    /// The results that decide the outputs which are indices or picked by them, such as the scores before an ARG_MAX.
    std::vector<OutputReport> deciders;
    Diagnostics warnings;
    Calibration calibration;

    /// Null for an op that computes nothing in float.
    const OpReport* on(std::size_t graph, NodeId node) const;
    /// "41 ops in int8, 2 in float."
    std::string headline() const;
    /// The quantized ops with the most error of their own, worst first.
    std::vector<const OpReport*> worst(std::size_t count) const;
};

} // namespace graft::quantize
