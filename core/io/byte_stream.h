#pragma once

#include "core/graph/buffer.h"

#include <filesystem>
#include <functional>

namespace graft {

/// Bytes that are read piece by piece, so that memory does not grow with them. Reading throws `Error` with the cause.
struct ByteStream {
    std::size_t size = 0;
    /// So many of the next bytes, or fewer at the end.
    std::function<Buffer(std::size_t)> next;
};

ByteStream streamOf(Buffer bytes);
/// `fill` returns how much of its room it filled, which is nothing at the end.
ByteStream streamOf(std::size_t size, std::function<std::size_t(std::span<std::uint8_t>)> fill);
ByteStream streamOfFile(const std::filesystem::path& path);

} // namespace graft
