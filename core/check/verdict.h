#pragma once

#include <cstdint>
#include <string>

namespace graft {

/// What a check found. What did not run is never `Passed`.
struct Verdict {
    /// From best to worst.
    enum class Status : std::uint8_t { Passed, NotChecked, Failed };

    Status status = Status::Passed;
    /// The largest difference between two results that were compared, in real numbers. It is infinite for another
    /// shape,
    /// and for NaN or infinity on one side.
    double largestError = 0;
    std::string reason;
    /// Some of what it covers is lossy, and passes by running at all, however large its error.
    bool onlyHadToRun = false;
    /// What differs, where the largest error is infinite.
    std::string difference;
    /// It is not checked since the change only removed what nothing used.
    bool hasNothingToCompare = false;

    static Verdict notChecked(std::string reason) { return {Status::NotChecked, 0, std::move(reason)}; }
    static Verdict nothingToCompare();
    static Verdict failed(std::string reason, double error = 0) { return {Status::Failed, error, std::move(reason)}; }

    /// Takes in the verdict on another part. The worst counts, with its first reason.
    void merge(const Verdict& other);
};

/// "passed", "not checked" or "failed".
std::string_view nameOf(Verdict::Status status);
/// "passed, identical", "passed, largest error 2.4e-07", "passed, but …", "failed: …" or "not checked: …".
std::string verdictText(const Verdict& verdict);

} // namespace graft
