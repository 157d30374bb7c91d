#pragma once

#include "core/graph/error.h"
#include "core/run/summary.h"
#include "core/worker/wire.h"

#include <string>

namespace graft {

/// The release of LiteRT whose C interface Graft is written against. `packaging/dev` pins the same one.
inline constexpr std::string_view liteRtRelease = "2.2.0";

/// LiteRT itself refused the model, or crashed on it. Any other `Error` of a run is about Graft's own limits.
class RuntimeRefused : public Error {
public:
    using Error::Error;
};

/// No input excuses that.
class RuntimeCrashed : public RuntimeRefused {
public:
    using RuntimeRefused::RuntimeRefused;
};

enum class Kernels : std::uint8_t {
    Builtin,   ///< The interpreter's own optimized kernels.
    Reference, ///< Slow, but a result does not depend on where an element lies in memory.
    Xnnpack,   ///< What applications get by default.
};

/// A .tflite file with one signature.
struct Program {
    wire::Scattered model;
    std::vector<DType> outputTypes;
    /// See `stateBytesOf`.
    std::vector<std::size_t> stateBytes;

    static auto fields(auto& self) { return std::tie(self.model, self.outputTypes, self.stateBytes); }
};

/// The float output that an output of a rival stands for, and how it stores it.
struct Pairing {
    std::uint32_t output = 0;
    Noise::Reading reading;

    static auto fields(auto& self) { return std::tie(self.output, self.reading); }
};

/// A program that runs on outputs of the main one, and whose own outputs are compared with others of them.
struct Rival {
    Program program;
    /// For each of its inputs.
    std::vector<std::uint32_t> feeds;
    /// For each of its outputs.
    std::vector<Pairing> pairings;
    Kernels kernels = Kernels::Builtin;

    static auto fields(auto& self) { return std::tie(self.program, self.feeds, self.pairings, self.kernels); }
};

/// The worker runs the program on each sample in turn, so state carries over. It sums up large results itself, since
/// sending them would take longer than computing them. Without a program, it only loads the library.
struct RunRequest {
    std::string library;
    Program program;
    Kernels kernels = Kernels::Builtin;
    std::vector<Sample> samples;
    /// How often to run the last sample again, against the clock.
    std::uint32_t timedRuns = 0;
    /// How many outputs, at the end, come back as summaries only.
    std::size_t summarized = 0;
    /// With these, only their noise comes back.
    std::vector<Rival> rivals;
    /// Threads may each take some of the samples. State would not carry over, and a failure may get a wrong reason.
    bool mayShareSamples = false;

    static auto fields(auto& self)
    {
        return std::tie(self.library, self.program, self.kernels, self.samples, self.timedRuns, self.summarized,
                        self.rivals, self.mayShareSamples);
    }
};

struct RunReply {
    std::vector<Sample> results;
    std::vector<double> seconds;
    std::vector<Summary> summaries;
    /// For each output of each rival.
    std::vector<std::vector<Noise>> noise;
    /// The message of a `RuntimeRefused`. With it, all else is empty.
    std::string refusal;

    static auto fields(auto& self)
    {
        return std::tie(self.results, self.seconds, self.summaries, self.noise, self.refusal);
    }
};

/// Runs LiteRT in this process, which it may crash: only the worker calls it.
RunReply runLiteRt(const RunRequest& request);

} // namespace graft
