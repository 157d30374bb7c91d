#pragma once

#include "core/graph/buffer.h"

#include <filesystem>
#include <stop_token>

namespace graft {

/// Large files are mapped, and read only where they are used. Throws `Error` with the cause.
Buffer readFile(const std::filesystem::path& path);

/// Replaces the file only once every byte is on disk, so a failure leaves the old one, and the pieces may be
/// mapped from it. Throws `Error` with the cause.
void writeFile(const std::filesystem::path& path, const std::vector<Buffer>& pieces, const std::stop_token& stop = {});

} // namespace graft
