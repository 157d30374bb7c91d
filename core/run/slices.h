#pragma once

#include "core/run/runtime.h"

namespace graft {

/// LiteRT takes quadratic time to load a graph and to plan its memory, so a very long one without state runs a slice of
/// ops at a time, each on the results of those before.
bool isWorthSlicing(const Graph& graph);

/// Gives the outputs of a slice for each sample. Its tensors have the ids that they have in the whole graph.
using SliceRunner = std::function<std::vector<Sample>(const Model&, const Entry&, const std::vector<Sample>&)>;

/// The outputs of the entry. Empty if the graph is short, or must run whole after all.
std::optional<std::vector<Sample>> sliceBySlice(const Graph& graph, const Entry& entry,
                                                const std::vector<Sample>& samples, const SliceRunner& run);

/// Like `Runtime::run`.
std::vector<Sample> runInSlices(Runtime& runtime, const Model& model, const Entry& entry,
                                const std::vector<Sample>& samples, Kernels kernels, const std::stop_token& stop);

} // namespace graft
