#pragma once

#include "core/graph/model.h"

namespace graft {

/// A sentence for each input or output that an application would have to treat differently. The two are snapshots of
/// one history.
std::vector<std::string> interfaceChanges(const Model& before, const Model& after);

} // namespace graft
