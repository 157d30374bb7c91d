#pragma once

#include "core/data/dataset.h"

namespace graft {

/// What LiteRT's GPU accelerator made of a model, on this machine's Vulkan driver.
struct GpuRun {
    std::int64_t acceleratedOps = 0;
    std::int64_t otherOps = 0;
    /// From the CPU's results, as a share of the largest value of an output. Empty if it did not run.
    std::optional<double> largestError;
    /// The GPU computes a quantized model in float, so that differs by the rounding that the CPU does.
    double allowedError = 0;
    /// Why it did not run.
    std::string failure;

    bool isWholeAndRight() const { return otherOps == 0 && largestError && *largestError <= allowedError; }
    std::string text() const;
};

/// Runs each signature on the first sample of the data, or on a random one. Throws `RuntimeUnavailable` with no driver.
GpuRun runOnGpu(const Model& model, const std::optional<Dataset>& data, const std::stop_token& stop);

} // namespace graft
