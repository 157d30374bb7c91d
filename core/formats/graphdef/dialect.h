#pragma once

#include "core/graph/graph.h"

namespace graft::graphdef {

const Dialect& dialect();

} // namespace graft::graphdef
