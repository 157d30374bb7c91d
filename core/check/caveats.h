#pragma once

#include "core/check/verdict.h"
#include "core/rewrite/driver.h"

namespace graft {

/// Sentences on what the verdict on the whole model, after these passes, does not show. None unless it passed.
std::vector<std::string> caveatsOf(const Verdict& verdict, std::span<const Pass> passes);

} // namespace graft
