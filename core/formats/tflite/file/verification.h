#pragma once

#include "core/graph/buffer.h"

namespace graft::tflite {

/// The length of the FlatBuffer at the start of the file, once every offset in it is known to be safe, and what it
/// describes to be within the limits. Throws `Error` with the cause.
std::size_t verifiedSize(const Buffer& file);

} // namespace graft::tflite
