#pragma once

#include "core/data/dataset.h"
#include "core/graph/progress.h"
#include "core/run/runtime.h"

/// Times the first entry of a model: on the first sample of the data if that fits, and otherwise on random inputs.
namespace graft {

/// Seconds for one run.
struct Latency {
    double before = 0;
    double after = 0;
    /// How far the ratio of the two may be off, as a share of it.
    double noise = 0;
};

struct Profile {
    std::size_t root = 0;
    /// For one run, with no profiler.
    double seconds = 0;
    OpTimes ops;
    /// Only then does it tell anything that an op ran on the builtin kernels.
    bool usesXnnpack = false;
};

/// Its calls block, and throw `Error` if a model cannot run.
struct Stopwatch {
    Runtime& runtime;
    Timing timing;
    std::optional<Dataset> data;
    Progress progress;
    std::stop_token stop;

    /// The two need not take the same inputs.
    Latency compare(const Model& before, const Model& after) const;
    Profile profile(const Model& model) const;
};

/// "4.21 ms", "38 µs".
std::string secondsText(double seconds);
/// "4.21 ms → 3.05 ms (1.38× as fast)".
std::string latencyText(const Latency& latency);

} // namespace graft
