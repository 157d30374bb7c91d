#pragma once

#include "core/check/side.h"
#include "core/check/verdict.h"
#include "core/data/dataset.h"
#include "core/rewrite/driver.h"

#include <map>

namespace graft {

/// Compares snapshots by running them. It is cheap to make, and each call blocks.
class Checker {
public:
    /// With `data`, whole models run on that wherever it fits, and otherwise on seeded random inputs.
    explicit Checker(Runtime& runtime, std::stop_token stop = {}, std::optional<Dataset> data = {})
        : m_runtime(runtime), m_stop(std::move(stop)), m_data(std::move(data))
    {
    }

    /// Runs only what the pass changed, so it works where the rest of the model cannot run.
    Verdict checkPass(const Pass& pass) const;
    using PassObserver = std::function<void(const Pass&, const Verdict&)>;
    /// The worst verdict on the passes of one step, with the name of its rule. It stops at a failure.
    Verdict checkStep(std::span<const Pass> passes, const PassObserver& observe = {}) const;
    /// Runs every signature before and after the passes, and then the result as an application would. A failure names
    /// the pass at which it begins.
    Verdict checkHistory(const Model& original, const std::vector<Pass>& passes) const;
    /// Whether two files have the same interface and, within rounding, the same results.
    Verdict compareModels(const Model& first, const Model& second) const;

private:
    struct Standard;

    Verdict compareAll(const Model& before, const Model& after, const Standard& standard) const;
    Verdict compare(const Side& before, const Side& after, const Standard& standard) const;
    Verdict compareOnData(const Side& before, const Side& after, const Standard& standard) const;
    /// Throws `Error` if the side before cannot run on the samples.
    Verdict compareOn(const Side& before, const Side& after, const std::vector<Sample>& samples,
                      const Standard& standard) const;
    Verdict checkReplacement(const Replacement& replacement, Fidelity fidelity) const;
    Verdict checkStretch(const Model& start, std::span<const Pass> passes) const;

    Runtime& m_runtime;
    std::stop_token m_stop;
    std::optional<Dataset> m_data;
    /// A replacement is checked as a step and again as a part of the history.
    mutable std::map<std::shared_ptr<const Replacement>, Verdict> m_replacements;
};

} // namespace graft
