#pragma once

#include "core/graph/buffer.h"

namespace graft::tflite {

/// The bytes of a well-formed .tflite file that mark variable tensors and count intermediates. With them at zero, it
/// reads as a model without state.
std::vector<std::size_t> stateBytesOf(const Buffer& file);

} // namespace graft::tflite
