#pragma once

#include "core/check/side.h"
#include "core/rewrite/driver.h"

namespace graft {

/// Checks a change after which the two models do not take the same inputs or give the same outputs: an edit of those,
/// or a conversion.
Verdict checkNewInterface(const Replacement& replacement, Fidelity fidelity, Runtime& runtime,
                          const std::stop_token& stop);

} // namespace graft
