#pragma once

#include "core/graph/model.h"

namespace graft {

/// `other` with new ids, such that the ops and tensors that correspond to those of `reference` have their ids. Ops are
/// paired by what they compute first, then by name, then by their neighbours.
Model alignedTo(const Model& reference, const Model& other);

} // namespace graft
