#pragma once

#include "core/graph/dialect.h"

namespace graft::tflite {

const Dialect& dialect();

} // namespace graft::tflite
