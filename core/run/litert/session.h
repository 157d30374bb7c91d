#pragma once

#include "core/run/run_request.h"

#include <memory>

namespace graft::litert {

/// One model, loaded and ready to run. Every call throws `Error` with LiteRT's reason.
class Session {
public:
    virtual ~Session() = default;

    /// The results are aligned, and last until the next run.
    virtual Sample run(const Sample& inputs) = 0;
    virtual double secondsOfOneMoreRun() = 0;
};

std::unique_ptr<Session> openSession(const std::string& library, const Program& program, Kernels kernels);

} // namespace graft::litert
