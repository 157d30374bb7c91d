#pragma once

#include "core/run/patches.h"
#include "core/run/summary.h"
#include "core/worker/channel.h"
#include "core/worker/wire.h"

/// What the worker can do with a program. `answer` runs a runtime in this process, so only the worker calls it.
namespace graft {

/// The runtime itself refused the model, or crashed on it. Any other `Error` of a run is about Graft's own limits.
class RuntimeRefused : public Error {
public:
    using Error::Error;
};

/// Unlike a refusal, a crash cannot be put down to unsuitable inputs.
class RuntimeCrashed : public RuntimeRefused {
public:
    using RuntimeRefused::RuntimeRefused;
};

enum class Kernels : std::uint8_t {
    Builtin,   ///< The interpreter's own optimized kernels.
    Reference, ///< Slow, but a result does not depend on where an element lies in memory.
    Xnnpack,   ///< What applications get by default.
    Gpu,       ///< The WebGPU accelerator in float32, and the CPU for what that leaves.
};

/// A model with one entry, as its backend has prepared it.
struct Program {
    std::string backend;
    std::string library;
    Kernels kernels = Kernels::Builtin;
    int threads = 1;
    bool isProfiled = false;
    wire::Scattered model;
    /// Where the format cannot hold them all in the model.
    wire::Scattered weights;
    std::vector<DType> outputTypes;
    /// The offsets of the bytes that must be zero while the file is loaded.
    std::vector<std::size_t> stateBytes;
    /// For a message about a missing kernel.
    std::string customOps;

    static auto fields(auto& self)
    {
        return std::tie(self.backend, self.library, self.kernels, self.threads, self.isProfiled, self.model,
                        self.weights, self.outputTypes, self.stateBytes, self.customOps);
    }
};

/// Only loads the program's library, ahead of its first use.
struct LoadRequest {
    static constexpr MessageKind kind = MessageKind::Load;
    Program program;

    static auto fields(auto& self) { return std::tie(self.program); }
};

/// Runs the program on each sample in turn, so state carries over.
struct RunRequest {
    static constexpr MessageKind kind = MessageKind::Run;
    Program program;
    std::vector<Sample> samples;
    /// How many outputs, at the end, come back as summaries only: sending them takes longer than computing them.
    std::size_t summarized = 0;
    /// Threads may each take some of the samples. State would not carry over, and a failure may get a wrong reason.
    bool mayShareSamples = false;
    std::vector<PatchRequest> patches;

    static auto fields(auto& self)
    {
        return std::tie(self.program, self.samples, self.summarized, self.mayShareSamples, self.patches);
    }
};

struct RunReply {
    std::vector<Sample> results;
    std::vector<Summary> summaries;
    std::vector<std::vector<float>> patches;

    static auto fields(auto& self) { return std::tie(self.results, self.summaries, self.patches); }
};

/// Times some runs, after one to warm up.
struct TimeRequest {
    static constexpr MessageKind kind = MessageKind::Time;
    Program program;
    Sample sample;
    std::uint32_t runs = 0;

    static auto fields(auto& self) { return std::tie(self.program, self.sample, self.runs); }
};

/// One thing that the runtime does in each turn of a graph.
struct Event {
    static constexpr std::size_t ofXnnpack = SIZE_MAX;

    std::string name;
    /// The op's position in the program's graph.
    std::size_t op = ofXnnpack;
    /// Over all turns in one run of the program, without the subgraphs that it runs.
    double seconds = 0;

    static auto fields(auto& self) { return std::tie(self.name, self.op, self.seconds); }
};

/// For each graph of a program, its events in their order.
using Trace = std::vector<std::vector<Event>>;

/// Gives the mean of the faster half of some runs, after one to warm up.
struct ProfileRequest : TimeRequest {
    static constexpr MessageKind kind = MessageKind::Profile;
};

/// Runs other programs on outputs of this one, and compares their results with other outputs of it.
struct NoiseRequest {
    struct Candidate {
        Program program;
        /// For each input, the output that feeds it. For each output, the one that it stands for, and how.
        std::vector<std::uint32_t> feeds;
        std::vector<std::uint32_t> references;
        std::vector<Noise::Reading> readings;

        static auto fields(auto& self) { return std::tie(self.program, self.feeds, self.references, self.readings); }
    };

    static constexpr MessageKind kind = MessageKind::Noise;
    Program program;
    std::vector<Sample> samples;
    std::vector<Candidate> candidates;
    bool mayShareSamples = false;

    static auto fields(auto& self)
    {
        return std::tie(self.program, self.samples, self.candidates, self.mayShareSamples);
    }
};

/// Runs a program whose kernels are `Kernels::Gpu` once.
struct GpuRequest {
    static constexpr MessageKind kind = MessageKind::Gpu;

    Program program;
    Sample sample;

    static auto fields(auto& self) { return std::tie(self.program, self.sample); }
};

struct GpuReply {
    bool hasDriver = true;
    /// Both are zero if it took every op.
    std::int64_t acceleratedOps = 0;
    std::int64_t otherOps = 0;
    Sample results;

    static auto fields(auto& self)
    {
        return std::tie(self.hasDriver, self.acceleratedOps, self.otherOps, self.results);
    }
};

bool answer(const LoadRequest& request);
GpuReply answer(const GpuRequest& request);
RunReply answer(const RunRequest& request);
std::vector<double> answer(const TimeRequest& request);
Trace answer(const ProfileRequest& request);
/// For each output of each candidate.
std::vector<std::vector<Noise>> answer(const NoiseRequest& request);

} // namespace graft
