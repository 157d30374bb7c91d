#pragma once

#include "core/graph/model.h"

/// What is checked of a file before it is read, trusted or run.
namespace graft::tflite {

/// The length of the FlatBuffer at the start of the file, once every offset in it is known to be safe, and what it
/// describes to be within the limits. Throws `Error` with the cause.
std::size_t verifiedSize(const Buffer& file);
/// Warnings about a model that could be read, but that LiteRT or Graft will have trouble with.
Diagnostics warningsAbout(const Model& model);
/// Throws `Error` if running the model would reach for other files, or go past the limits.
void checkRunnable(const Model& model);

} // namespace graft::tflite
