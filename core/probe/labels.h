#pragma once

#include "core/data/dataset.h"

namespace graft {

/// The right class of each sample. They come from `file`: a .npy array, or a table whose last column is the class and
/// whose first may name the sample's file. With no file they come from the names of the folders, and are empty if there
/// are none. `names` has one entry for each class, which may be empty. Throws `Error` that names the file and the
/// cause.
Ints labelsOf(const std::filesystem::path& file, const std::vector<Dataset::File>& samples,
              const std::vector<std::string>& names, Diagnostics& warnings);

} // namespace graft
