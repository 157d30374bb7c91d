#pragma once

#include "core/rewrite/driver.h"

namespace graft {

/// Sentences on what a passed check of the whole model does not show, after these passes.
std::vector<std::string> provisosOf(std::span<const Pass> passes);

} // namespace graft
