#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// Warnings about a model that could be read, but that LiteRT or Graft will have trouble with.
Diagnostics warningsAbout(const Model& model);

} // namespace graft::tflite
