#pragma once

#include "core/graph/node.h"
#include "core/graph/value.h"

namespace graft::tflite {

/// The slots of the inputs whose values, and not just shapes, decide the shape of an op's result.
std::span<const std::size_t> shapingSlots(const Node& node);

/// Old converters had no way to mark a dimension as dynamic, and wrote a guess instead. For a file of theirs, this
/// makes dynamic the shape of every tensor that follows an op whose result's shape depends on the data.
void distrustGuessedShapes(const std::vector<Node>& nodes, std::vector<Value>& values);

} // namespace graft::tflite
