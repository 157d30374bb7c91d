#pragma once

#include "core/rewrite/driver.h"
#include "core/runtime/verdict.h"

namespace graft {

/// Sentences on what the verdict on the whole model, after these passes, does not show. None unless it passed.
std::vector<std::string> provisosOf(const Verdict& verdict, std::span<const Pass> passes);

} // namespace graft
