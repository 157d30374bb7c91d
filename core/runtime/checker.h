#pragma once

#include "core/rewrite/driver.h"
#include "core/runtime/dataset.h"
#include "core/runtime/verdict.h"

#include <map>

namespace graft {

struct Latency {
    double before = 0;
    double after = 0;
};

/// "4.21 ms → 3.05 ms (1.38× as fast)".
std::string latencyText(const Latency& latency);

/// Compares snapshots by running them. It is cheap to make, and each call blocks.
class Checker {
public:
    /// With `data`, whole models run on that wherever it fits, and otherwise on seeded random inputs.
    explicit Checker(Runtime& runtime, std::stop_token stop = {}, std::optional<Dataset> data = {});

    /// Runs only what the pass changed, so it works where the rest of the model cannot run.
    Verdict checkPass(const Pass& pass) const;
    /// The worst verdict on the passes of one step, with the name of its rule.
    Verdict checkStep(std::span<const Pass> passes) const;
    /// Runs every signature before and after the passes. A failure names the pass at which it begins.
    Verdict checkHistory(const Model& original, const std::vector<Pass>& passes) const;
    /// Whether two files have the same interface and, within rounding, the same results.
    Verdict compareModels(const Model& first, const Model& second) const;
    /// Median seconds for one run of the first entry. Throws `Error` if either cannot run.
    Latency measureLatency(const Model& before, const Model& after) const;

private:
    struct Side;
    struct Standard;

    Verdict compareAll(const Model& before, const Model& after, const Standard& standard) const;
    Verdict compare(const Side& before, const Side& after, const Standard& standard) const;
    Verdict compareOnData(const Side& before, const Side& after, const Standard& standard) const;
    /// Throws `Error` if the side before cannot run on the samples.
    Verdict compareOn(const Side& before, const Side& after, const std::vector<Sample>& samples,
                      const Standard& standard) const;
    Verdict checkReplacement(const Replacement& replacement, Fidelity fidelity) const;
    /// Throws `Error` if the adapter cannot run on the samples.
    Verdict compareThrough(const Side& adapter, const Side& after, const std::vector<Sample>& samples,
                           Fidelity fidelity) const;
    /// Tries one style of random inputs after another, until the check does not throw.
    static Verdict onRandomInputs(const Side& side, const std::function<Verdict(const std::vector<Sample>&)>& check);
    Verdict checkStretch(const Model& start, std::span<const Pass> passes) const;

    Runtime& m_runtime;
    std::stop_token m_stop;
    std::optional<Dataset> m_data;
    /// A replacement is checked as a step and again as a part of the history.
    mutable std::map<std::shared_ptr<const Replacement>, Verdict> m_replacements;
};

} // namespace graft
