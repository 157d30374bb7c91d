#pragma once

#include "core/runtime/runtime.h"

namespace graft {

/// Like `Runtime::run`. LiteRT takes quadratic time to load a graph and to plan its memory, so a very long one without
/// state runs a slice of ops at a time, each on the results of those before.
std::vector<Sample> runInSlices(Runtime& runtime, const Model& model, const Entry& entry,
                                const std::vector<Sample>& samples, Kernels kernels, const std::stop_token& stop);

} // namespace graft
