#pragma once

#include <cstdint>
#include <string_view>

namespace graft::graphdef {

/// Throws `Error` if a binary GraphDef has more nodes or messages than the limits allow, or nests them deeper. An
/// empty message is two bytes, and far more once it is parsed. Bytes that are no GraphDef pass.
void checkBinaryLimits(std::string_view bytes);

void checkNodeCount(std::int64_t count);

} // namespace graft::graphdef
