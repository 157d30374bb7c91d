#pragma once

#include "core/inspect/constant_view.h"
#include "core/run/runtime.h"

/// Looks at the tensors of a model as it runs, on the runtime's builtin kernels.
namespace graft {

/// For each sample, these tensors of the entry's graph. Throws `Error` if the model does not run.
std::vector<Sample> tap(Runtime& runtime, const Model& model, Entry entry, const std::vector<ValueId>& tensors,
                        const std::vector<Sample>& samples, const std::stop_token& stop);

/// Likewise for the entry's graph or one that it runs. That one runs once, on what its first caller gives it, so a loop
/// shows its first turn. Throws `Error` if no op gives it its inputs.
std::vector<Sample> tapIn(Runtime& runtime, const Model& model, const Entry& entry, std::size_t graph,
                          const std::vector<ValueId>& tensors, const std::vector<Sample>& samples,
                          const std::stop_token& stop);
/// Whether `tapIn` gets to the graph.
bool feeds(const Model& model, const Entry& entry, std::size_t graph);

/// The tensors in their order, cut into lists of which so many copies can be held at once.
std::vector<std::vector<ValueId>> portionsToTap(const Graph& graph, const std::vector<ValueId>& tensors,
                                                std::int64_t copies);

/// Of real numbers. The error is infinite if the sizes differ, or only one of two numbers is not finite.
Noise noiseBetween(const ConstantView& wanted, const ConstantView& got);

/// What a tensor held, with the scales that the model gives it. Throws `Error` if those are not numbers.
ConstantView numbersOf(const Tensor& held, const Value& value);

/// The earliest op of the entry's graph that gives NaN or infinity for some of the samples, or `noNode`. It holds only
/// a part of the tensors at a time.
NodeId firstNotFinite(Runtime& runtime, const Model& model, const Entry& entry, const std::vector<Sample>& samples,
                      const std::stop_token& stop);

/// How many samples can be run at once, if all these tensors are tapped.
std::size_t samplesPerRun(const Graph& graph, const std::vector<ValueId>& tensors);

} // namespace graft
