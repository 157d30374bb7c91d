#pragma once

#include "core/graph/tensor.h"

#include <filesystem>
#include <map>

/// NumPy's files. Each function throws `Error` with the cause.
namespace graft {

/// The result is in row-major order, and points into `file` if that is too.
Tensor readNpy(const Buffer& file);

/// The file, in pieces.
std::vector<Buffer> writeNpy(const Tensor& tensor);

bool isNpz(const Buffer& file);
std::map<std::string, Tensor> readNpz(const Buffer& file);

} // namespace graft
