#pragma once

#include "core/graph/model.h"

namespace graft::tflite {

/// The first release of TensorFlow Lite that has every op version of a model, and the op that sets it.
struct OldestRuntime {
    /// Such as "2.10.0".
    std::string release;
    std::size_t graph = 0;
    NodeId node = noNode;
    std::int32_t opVersion = 1;
};

/// Empty if the model has no builtin op.
std::optional<OldestRuntime> oldestRuntime(const Model& model);

/// A sentence with the release and the op.
std::string oldestRuntimeText(const Model& model, const OldestRuntime& oldest);

bool isOlderRelease(std::string_view first, std::string_view second);

} // namespace graft::tflite
