#pragma once

#include "core/quantize/options.h"
#include "core/runtime/calibration.h"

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
};

struct Report {
    Options options;
    /// Where the ranges come from, as the end of a sentence. Empty for a mode that needs none.
    std::string rangeSource;
    /// How many samples the errors were measured on, and what those are; or why they were not.
    std::string errorSource;
    std::vector<OpReport> ops;
    std::vector<OutputReport> outputs;
    std::vector<std::string> warnings;
    Calibration calibration;

    /// Null for an op that computes nothing in float.
    const OpReport* on(std::size_t graph, NodeId node) const;
    /// "41 ops in int8, 2 in float."
    std::string headline() const;
    /// The quantized ops with the most error of their own, worst first.
    std::vector<const OpReport*> worst(std::size_t count) const;
};

/// "31.4 dB", or "exact".
std::string decibelText(double decibels);

} // namespace graft::quantize
