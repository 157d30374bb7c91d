#pragma once

#include "core/run/entry.h"
#include "core/run/run_request.h"

namespace graft {

enum class Memory : std::uint8_t {
    Apart,     ///< No op overwrites a tensor that is still needed, so the results are what the graph means.
    AsPlanned, ///< As LiteRT plans it for the exported file.
};

/// An entry as a .tflite file for the worker, whose only signature has the entry's inputs and outputs in order. A
/// frozen graph is converted on the way. Throws `Error` if it cannot be.
///
/// `shapes` are those of the outputs, if they are known for sure, which XNNPACK needs: it writes past an output that
/// is larger than the file says.
Program programOf(const Model& model, const Entry& entry, Kernels kernels, const std::vector<Shape>& shapes = {},
                  Memory memory = Memory::Apart);

/// The shapes of an entry's outputs for inputs of these shapes; empty unless all follow from those alone.
std::vector<Shape> certainShapes(const Model& model, const Entry& entry, const std::vector<Shape>& inputs);

/// The shapes of the inputs, if all samples have the same.
std::optional<std::vector<Shape>> commonShapes(const std::vector<Sample>& samples);
std::vector<Shape> shapesOf(const Sample& sample);

/// The model for these samples alone: ops read the sizes that it computes from constants, so that no kernel resizes
/// its result as it runs. Ops and tensors keep their ids.
Model withSizesFixed(const Model& model, const Entry& entry, const std::vector<Sample>& samples);

} // namespace graft
