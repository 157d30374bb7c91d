#pragma once

#include "core/run/entry.h"
#include "core/run/op_times.h"

#include <filesystem>
#include <set>

namespace graft {

enum class Memory : std::uint8_t {
    Apart,     ///< No op overwrites a tensor that is still needed, so the results are what the graph means.
    AsPlanned, ///< As the runtime plans it for the exported file.
};

/// What Graft knows of one runtime, outside the worker. Any tensor can be tapped by making it an output of the entry.
struct Backend {
    std::string_view name;
    std::filesystem::path (*library)();
    /// Converts the model if it must. `shapes` are those of the outputs, if they are known for sure, which XNNPACK
    /// needs: it writes past an output that is larger than the file says. Throws `Error` if it cannot be run.
    Program (*prepare)(const Model&, const Entry&, Kernels, const std::vector<Shape>& shapes, Memory);
    /// The time of each op, from a trace of the program that `prepare` gives for these with `Memory::AsPlanned`.
    OpTimes (*attribute)(const Model&, const Entry&, Kernels, const std::vector<Shape>& shapes, const Trace&);
    /// The shapes of an entry's outputs for inputs of these shapes; empty unless all follow from those alone.
    std::vector<Shape> (*certainShapes)(const Model&, const Entry&, const std::vector<Shape>& inputs);
    /// The model for these samples alone: ops read the sizes that it computes from constants, so that no kernel resizes
    /// its result as it runs. Ops and tensors keep their ids.
    Model (*withSizesFixed)(const Model&, const Entry&, const std::vector<Sample>&);
    /// Whether it has reference kernels and XNNPACK. Otherwise `Kernels::Xnnpack` only turns its own optimizations on.
    bool hasChoiceOfKernels = false;
};

const Backend& backendOf(const Model& model);
bool differInRuntime(const Model& first, const Model& second);
/// The shapes of the inputs, if all samples have the same.
std::optional<std::vector<Shape>> commonShapes(const std::vector<Sample>& samples);
std::vector<Shape> shapesOf(const Sample& sample);
/// Whether one run leaves something for the next.
bool hasState(const Model& model);

/// An application may bring kernels for these that Graft lacks.
std::set<std::string> customOps(const Model& model);

namespace litert {
const Backend& backend();
} // namespace litert

namespace onnxruntime {
const Backend& backend();
} // namespace onnxruntime

} // namespace graft
