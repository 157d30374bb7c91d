#pragma once

#include "core/graph/buffer.h"

#include <optional>
#include <utility>

namespace graft {

/// Where another program cuts a mapped file short, the missing bytes then read as zeros instead of killing the process.
/// It takes over SIGBUS, so only a program's `main` calls it.
void surviveTruncatedFiles();

/// Maps an open file, or gives nothing if it cannot be mapped.
std::optional<Buffer> mapFile(int descriptor);

/// Whether these bytes are mapped from a file that has been written to since, and so are no longer those of then.
/// A file that was replaced by a rename, or deleted, has not been written to.
bool hasChangedOnDisk(const Buffer& bytes);

/// The descriptor and the offset that these bytes are mapped from, if they are. It stays open while they live.
std::optional<std::pair<int, std::uint64_t>> fileBehind(const Buffer& bytes);

} // namespace graft
