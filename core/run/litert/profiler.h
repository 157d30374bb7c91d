#pragma once

#include "core/run/litert/api.h"
#include "core/run/requests.h"

#include <functional>

namespace graft::litert {

/// What a model that was compiled with profiling does during `run`.
Trace traceOf(const Api& api, Handle compiled, const std::function<void()>& run);

} // namespace graft::litert
