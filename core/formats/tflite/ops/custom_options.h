#pragma once

#include "core/graph/edit.h"

/// The options that a custom op keeps in a FlexBuffer map.
namespace graft::tflite {

/// Those that are a number or a boolean.
Attributes packedOptionsOf(const Node& node);
/// The results of a detector get the shapes that follow from its options.
void setPackedOption(Edit& edit, NodeId id, const NamedAttribute& option);

/// Of the four results of TFLite_Detection_PostProcess; empty if its options do not say.
std::vector<Shape> detectionShapes(const Node& node);

} // namespace graft::tflite
