#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

bool hasIdentifier(const Buffer& file);

/// The model's weights point into `file`. Throws `Error` with the cause if it is damaged.
Model read(const Buffer& file);

} // namespace graft::tflite
