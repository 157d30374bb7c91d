#pragma once

#include "core/graph/model.h"

#include <filesystem>

/// A .tflite model may name files of weights, relative to its own folder. Graft never opens those.
namespace graft {

/// The model, with a note of the folder in which those files are.
Model withWeightsIn(Model model, const std::filesystem::path& folder);

/// Throws `Error`, naming the files, unless the model would find its weights from that folder.
void requireWeightsIn(const Model& model, const std::filesystem::path& folder);

} // namespace graft
