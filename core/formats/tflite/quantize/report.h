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
    /// See `Mix::wide`.
    bool isWide = false;
    /// The part of the outputs' noise that is put down to it, as a share of their signal.
    std::optional<double> outputNoise;
    /// What keeping it in float would add to the model: as a share of its bytes, and with its work counted in.
    double addedBytes = 0;
    double price = 1;

    /// Whether it, and not another op, is worth keeping in float.
    double harm() const { return outputNoise.value_or(0) / price; }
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

/// One of the mixes of a search.
struct TriedMix {
    std::int64_t weightBytes = 0;
    /// See `Report::precision`.
    double decibels = 0;
    /// In points of top-1 accuracy.
    std::optional<double> drop;
    /// The `Options::skippedNodes` and `wideNodes` that give it.
    std::vector<std::string> floatOps;
    std::vector<std::string> wideOps;

    /// "24.3 dB with 96.1 kB of weights".
    std::string text() const;
    bool operator==(const TriedMix&) const = default;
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
    /// If there was a goal, all that were tried, and the one that was taken.
    std::vector<TriedMix> mixes;
    std::optional<TriedMix> chosen;

    /// The outputs that have a signal. One that is not float, or is picked, goes by the results that decide it.
    std::vector<OutputReport> judged() const;

    /// The mean of their decibels. None counts as over 20 dB above the worst, so that good ones cannot hide a ruined
    /// one. Throws `Error` if there is none.
    double precision() const;
    /// Null for an op that computes nothing in float.
    const OpReport* on(std::size_t graph, NodeId node) const;
    /// "41 ops in int8, 2 in float."
    std::string headline() const;
    /// The name of the mode that the op is in, or "float32".
    std::string_view precisionOf(const OpReport& op) const;
    /// Never zero.
    double totalHarm() const;
    /// The quantized ops that do the most `harm`, worst first.
    std::vector<const OpReport*> worst(std::size_t count) const;
};

} // namespace graft::quantize
