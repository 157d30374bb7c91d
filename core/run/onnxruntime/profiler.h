#pragma once

#include "core/run/requests.h"

namespace graft::onnxruntime {

/// The last run in a profile that ONNX Runtime wrote for nodes that are named "GRAPH.ID". An event's `op` is the id.
Trace lastRunIn(const std::string& path);

} // namespace graft::onnxruntime
