#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// Throws `Error` if running the model would reach for other files, or go past the limits.
void checkRunnable(const Model& model);

} // namespace graft::tflite
