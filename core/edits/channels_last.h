#pragma once

#include "core/edits/interface.h"

namespace graft::edits {

/// Moves axis 1 of an input or output to the end, and removes the transposes that this makes needless.
Rewrite channelsLast(const Model& model, const TensorRef& end);

} // namespace graft::edits
