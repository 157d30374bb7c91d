#pragma once

#include "core/graph/buffer.h"

namespace graft {

/// A text that starts with a byte-order mark, as Windows programs write it, as plain UTF-8. Anything else stays.
Buffer withoutByteOrderMark(const Buffer& file);

} // namespace graft
