#pragma once

#include "core/graph/model.h"

namespace graft::graphdef {

/// Empty if the file is not a GraphDef, binary or text. Throws `Error` with the cause if it is a damaged one, or a
/// relative such as a SavedModel.
std::optional<Model> read(const Buffer& file);

} // namespace graft::graphdef
