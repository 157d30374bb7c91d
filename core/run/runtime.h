#pragma once

#include "core/rewrite/driver.h"
#include "core/run/backend.h"
#include "core/worker/worker_process.h"

#include <future>
#include <mutex>

namespace graft {

/// The runtime cannot say anything about the model: it is missing, or its process was killed or took too long.
class RuntimeUnavailable : public Error {
public:
    using Error::Error;
};

/// A model whose inputs and outputs stand for float tensors of another, under the same ids.
struct Candidate {
    Model model;
    Entry entry;
    /// For each input and each output, the tensor that it stands for.
    std::vector<ValueId> feeds;
    std::vector<ValueId> references;
    /// For some of the references, the numbers that their readers can tell apart. What lies beyond is no noise.
    Ranges relevant;
    /// It runs on the interpreter's own kernels even where XNNPACK could take it.
    bool avoidsXnnpack = false;
};

/// Runs each model on its backend, in a worker process. Any thread may call it, and it blocks.
class Runtime {
public:
    /// A library takes the place of the backend's own.
    explicit Runtime(std::filesystem::path library = {});

    /// Starts the worker and loads the library in the background. The next call reports what goes wrong with that.
    [[nodiscard]] std::future<void> warmUp(const Backend& backend, const std::stop_token& stop);

    /// The outputs for each sample. Throws `RuntimeRefused`, `RuntimeUnavailable`, another `Error` or `Cancelled`.
    std::vector<Sample> run(const Model& model, const Entry& entry, std::vector<Sample> samples, Kernels kernels,
                            const std::stop_token& stop);
    /// Likewise, but as an application would: with the shapes that the exported file stores, and on the runtime's own
    /// plan for the memory.
    Sample runAsDeployed(const Model& model, const Entry& entry, const Sample& sample, Kernels kernels,
                         const std::stop_token& stop);
    /// Throws `RuntimeUnavailable` if there is no Vulkan driver.
    GpuReply runOnGpu(const Model& model, const Entry& entry, const Sample& sample, const std::stop_token& stop);

    /// The seconds that each of some runs takes, after one run to warm up.
    std::vector<double> time(const Model& model, const Entry& entry, const Sample& sample, Timing timing,
                             std::uint32_t runs, const std::stop_token& stop);
    OpTimes profile(const Model& model, const Entry& entry, const Sample& sample, Timing timing, std::uint32_t runs,
                    const std::stop_token& stop);

    /// Like `run`, but the last `summarized` outputs come back as summaries. It takes the fastest kernels that work.
    RunReply survey(const Model& model, const Entry& entry, std::size_t summarized, const std::vector<Sample>& samples,
                    const std::stop_token& stop, const std::vector<PatchRequest>& patches = {});
    /// The noise in each output of each candidate. The outputs of the entry do not matter.
    std::vector<std::vector<Noise>> noiseOf(const Model& model, Entry entry, const std::vector<Candidate>& candidates,
                                            const std::vector<Sample>& samples, const std::stop_token& stop);

    /// For folding constants. It must not outlive the runtime.
    Evaluator evaluator();
    pid_t workerId() const { return m_worker.processId(); }

private:
    std::vector<std::vector<Noise>> noiseInSlices(const Model& model, const Entry& entry,
                                                  const std::vector<Candidate>& candidates,
                                                  const std::vector<Sample>& samples, const std::stop_token& stop);
    /// Throws `RuntimeUnavailable` if the library is missing.
    Program located(Program program, const Backend& backend) const;
    Program programOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes = {},
                      Memory memory = Memory::Apart) const;
    std::vector<Shape> outputShapes(const Model& model, const Entry& entry, const Sample& sample,
                                    const std::stop_token& stop);
    /// With the shapes of its outputs.
    std::pair<Program, std::vector<Shape>> programToTime(const Model& model, const Entry& entry, const Sample& sample,
                                                         Timing timing, const std::stop_token& stop);
    template <typename Request>
    decltype(answer(std::declval<Request>())) call(const Request& request, const std::stop_token& stop);
    /// Tries XNNPACK where the shapes are known, and then the builtin kernels.
    auto callFastest(const Model& model, bool hasShapes, const auto& request, const std::stop_token& stop);

    std::filesystem::path m_library;
    std::mutex m_mutex;
    WorkerProcess m_worker;
};

} // namespace graft
