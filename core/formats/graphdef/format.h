#pragma once

#include "core/io/format.h"

namespace graft::graphdef {

const Format& format();

} // namespace graft::graphdef
