#pragma once

#include "core/io/format.h"

namespace graft::tflite {

const Format& format();

} // namespace graft::tflite
