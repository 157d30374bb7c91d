#pragma once

#include "core/graph/buffer.h"

#include <functional>
#include <map>
#include <string>

namespace graft {

/// The files of an archive whose names are wanted. Throws `Error` if it is damaged, or if they come to over
/// `mostBytes`.
std::map<std::string, Buffer> unzip(const Buffer& archive, std::uint64_t mostBytes,
                                    const std::function<bool(std::string_view)>& isWanted);

} // namespace graft
