#pragma once

#include "core/run/requests.h"

namespace graft {

/// The worker's half of a backend: one program, loaded and ready to run. Every call throws the runtime's reason.
class Interpreter {
public:
    virtual ~Interpreter() = default;

    /// The results are aligned, and last until the next run.
    virtual Sample run(const Sample& inputs) = 0;
    virtual double secondsOfOneMoreRun() = 0;
    /// For a program that is profiled.
    virtual Trace traceOfOneMoreRun() = 0;
};

namespace litert {
/// For a program with no model, it only loads the library.
std::unique_ptr<Interpreter> interpreterFor(const Program& program);
GpuReply runOnGpu(const GpuRequest& request);
} // namespace litert

namespace onnxruntime {
std::unique_ptr<Interpreter> interpreterFor(const Program& program);
} // namespace onnxruntime

} // namespace graft
