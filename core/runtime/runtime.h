#pragma once

#include "core/graph/model.h"
#include "core/rewrite/rewriter.h"
#include "core/runtime/run_request.h"
#include "core/worker/worker_process.h"

#include <mutex>

namespace graft {

/// A way into a model: a signature, or the main graph's own inputs and outputs.
struct Entry {
    /// Empty for the main graph.
    std::string key;
    std::size_t graph = 0;
    std::vector<Signature::Port> inputs;
    std::vector<Signature::Port> outputs;
};

Entry mainEntry(const Model& model);
/// Every signature, and the main graph too unless a signature covers it whole.
std::vector<Entry> entriesOf(const Model& model);

/// The runtime cannot say anything about the model: it is missing, or its process was lost.
class RuntimeUnavailable : public Error {
public:
    using Error::Error;
};

/// LiteRT, in a worker process. Any thread may call it, and it blocks.
class Runtime {
public:
    /// $GRAFT_LITERT, or else the library that came with the program.
    static std::filesystem::path defaultLibrary();

    explicit Runtime(std::filesystem::path library = defaultLibrary());

    /// The outputs for each sample. Throws `Error` with LiteRT's reason, `RuntimeUnavailable` or `Cancelled`.
    std::vector<Sample> run(const Model& model, const Entry& entry, std::vector<Sample> samples, Kernels kernels,
                            const std::stop_token& stop);
    /// The seconds that each of some runs takes, with XNNPACK on one thread, after one run to warm up.
    std::vector<double> time(const Model& model, const Entry& entry, Sample sample, std::uint32_t runs,
                             const std::stop_token& stop);

    /// For folding constants. It must not outlive the runtime.
    Evaluator evaluator();
    pid_t workerId() const { return m_worker.processId(); }

private:
    /// `expected` gives the shapes of the outputs, where they are known.
    RunReply call(const Model& model, const Entry& entry, RunRequest request, const std::stop_token& stop,
                  const Sample& expected = {});

    std::filesystem::path m_library;
    std::mutex m_mutex;
    WorkerProcess m_worker;
};

} // namespace graft
