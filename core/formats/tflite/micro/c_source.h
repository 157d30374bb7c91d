#pragma once

#include "core/io/format.h"

/// A model as an array in C++ source, which is how firmware holds it.
namespace graft::micro {

/// The source for a written model, with its header as a companion. Both take their names from the path.
Written asCSource(const Model& model, Written binary, const std::filesystem::path& path);

/// The bytes of the .tflite model in a C array, such as `xxd -i` writes. Empty if the text has none. Throws `Error` if
/// it has several, or a damaged one.
std::optional<Buffer> modelInCSource(std::string_view text);

} // namespace graft::micro
