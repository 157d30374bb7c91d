#pragma once

#include "core/graph/model.h"
#include "core/graphdef/encoding.h"

namespace graft::graphdef {

/// What no step changed is written as it was read. Throws `Error` rather than lose a part of the model.
Buffer write(const Model& model, Encoding encoding);

} // namespace graft::graphdef
