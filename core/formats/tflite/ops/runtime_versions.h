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

/// Empty if the model has no builtin op, or is of another format.
std::optional<OldestRuntime> oldestRuntime(const Model& model);

/// A sentence with the release and the op.
std::string oldestRuntimeText(const Model& model, const OldestRuntime& oldest);

bool isOlderRelease(std::string_view first, std::string_view second);
/// "2.4" for "2.4.0".
std::string shortRelease(std::string_view release);
/// What the user has typed as a release, in that form. Throws `Error` if it is none.
std::string releaseNamed(std::string_view typed);

/// Why that release does not load the node; or nothing.
std::string whyTooNew(const Graph& graph, NodeId id, std::string_view release);
/// Likewise, for the first version of an op.
std::string whyTooNew(std::string_view op, std::string_view release);

} // namespace graft::tflite
