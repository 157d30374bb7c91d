#pragma once

#include "core/formats/onnx/conversion/shaping.h"

#include <unordered_set>

/// LiteRT's arithmetic stops at the largest float. That matters where a mask of infinities is compared or handed out.
namespace graft::onnx {

/// The computed tensors that an infinite constant may reach.
std::unordered_set<ValueId> reachedByInfinity(const Graph& graph);
ValueId withInfinitiesRestored(Draft& draft, ValueId id);

} // namespace graft::onnx
