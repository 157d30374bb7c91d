#pragma once

#include "core/graph/error.h"
#include <cstdint>
#include <string>

namespace graft {

/// What a check found. What did not run is never `Passed`.
struct Verdict {
    /// From best to worst.
    enum class Status : std::uint8_t { Passed, NotChecked, Failed };

    /// From the strongest claim to the weakest.
    enum class Basis : std::uint8_t { Equal, WithinTolerance, OnlyRan };
    /// Why it was not checked.
    enum class Gap : std::uint8_t { None, Skipped, NoRuntime, DoesNotRun, NoReference, NothingToCompare, Inconclusive };

    Status status = Status::Passed;
    Basis basis = Basis::Equal;
    Gap gap = Gap::None;
    /// The largest difference between two results that were compared, in real numbers. It is infinite for another
    /// shape, and for NaN or infinity on one side.
    double largestError = 0;
    std::string reason;
    /// What differs, where the largest error is infinite.
    std::string difference;

    static Verdict notChecked(Gap gap, std::string reason)
    {
        return {.status = Status::NotChecked, .gap = gap, .reason = std::move(reason)};
    }
    static Verdict notRun(const Error& error);
    static Verdict nothingToCompare();
    static Verdict failed(std::string reason, double error = 0)
    {
        return {.status = Status::Failed, .largestError = error, .reason = std::move(reason)};
    }

    /// Takes in the verdict on another part. The worst counts, with its first reason.
    void merge(const Verdict& other);
};

/// "passed", "not checked" or "failed".
std::string_view nameOf(Verdict::Status status);
/// "passed, identical", "passed, largest error 2.4e-07", "passed, but …", "failed: …" or "not checked: …".
std::string verdictText(const Verdict& verdict);

} // namespace graft
