#pragma once

#include "core/formats/graphdef/encoding.h"
#include "core/graph/model.h"

namespace graft::graphdef {

/// What no step changed is written as it was read. Throws `Error` rather than lose a part of the model.
Buffer write(const Model& model, Encoding encoding);

} // namespace graft::graphdef
