#pragma once

#include "core/graph/model.h"

namespace graft {

/// A small segmentation network with random weights, exported as clumsily as real ones are. Every rule matches in it.
Model sampleModel();

} // namespace graft
