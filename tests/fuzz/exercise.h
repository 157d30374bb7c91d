#pragma once

#include <filesystem>

namespace graft::test {

/// Reads a model, an array or a recipe, by its extension, and does to it all that needs no runtime. An `Error` is a
/// proper answer to a bad file, and is swallowed. Any other exception is a bug.
void exercise(const std::filesystem::path& file);

} // namespace graft::test
