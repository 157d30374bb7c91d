#pragma once

#include "core/formats/tflite/conversion/draft.h"

/// What the conversions from all other formats share.
namespace graft::tflite {

/// `translate` adds the ops for one node, or throws `Error` with the reason. Throws `CannotConvert` with all of those.
Model convert(const Graph& source, Purpose purpose, const std::function<void(Draft&, NodeId)>& translate);

/// A draft with no source, such as the body of a loop.
Graph graphOf(const Draft& draft, const std::string& name, const Tensors& inputs, const Tensors& outputs);

} // namespace graft::tflite
