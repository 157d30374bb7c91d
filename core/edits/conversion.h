#pragma once

#include "core/rewrite/driver.h"

namespace graft::edits {

/// A frozen graph as a .tflite model, as one step. Throws `graphdef::CannotConvert` with every op that is in the way.
Rewrite convertToTflite(const Model& model);

} // namespace graft::edits
