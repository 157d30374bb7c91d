#pragma once

#include "core/graph/tensor.h"
#include "core/io/byte_stream.h"

#include <functional>

/// NumPy's format for one array. Each function throws `Error` with the cause.
namespace graft {

struct ArrayStream {
    TensorType type;
    /// Exactly so many of the next bytes of its elements, in row-major order.
    std::function<Buffer(std::size_t)> next;
};

/// Reads the header alone. An array in column-major order is read whole, when its first bytes are asked for.
ArrayStream openNpy(const ByteStream& file);

/// The result is in row-major order, and points into `file` if that is too.
Tensor readNpy(const Buffer& file);

/// The file, in pieces.
std::vector<Buffer> writeNpy(const Tensor& tensor);

} // namespace graft
