#pragma once

#include "core/graph/tensor.h"

#include <string>

namespace graft {

/// The release of LiteRT whose C interface Graft is written against. `packaging/dev` pins the same one.
inline constexpr std::string_view liteRtRelease = "2.2.0";

enum class Kernels : std::uint8_t {
    Builtin,   ///< The interpreter's own optimized kernels.
    Reference, ///< Slow, but a result does not depend on where an element lies in memory.
    Xnnpack,   ///< What applications get by default.
};

/// The worker runs the first signature of the model on each sample in turn, so state carries over.
struct RunRequest {
    std::string library;
    Buffer model;
    Kernels kernels = Kernels::Builtin;
    std::vector<DType> outputTypes;
    std::vector<Sample> samples;
    /// How often to run the last sample again, against the clock.
    std::uint32_t timedRuns = 0;

    static auto fields(auto& self)
    {
        return std::tie(self.library, self.model, self.kernels, self.outputTypes, self.samples, self.timedRuns);
    }
};

struct RunReply {
    std::vector<Sample> results;
    std::vector<double> seconds;

    static auto fields(auto& self) { return std::tie(self.results, self.seconds); }
};

/// Runs LiteRT in this process, which it may crash: only the worker calls it.
RunReply runLiteRt(const RunRequest& request);

} // namespace graft
