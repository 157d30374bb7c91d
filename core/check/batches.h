#pragma once

#include "core/check/side.h"

namespace graft {

/// In a larger batch, each sample must get the result that it gets alone. Empty unless the inputs differ in their first
/// size alone, by one whole factor or by leaving it open.
std::optional<Verdict> checkLargerBatch(const Side& before, const Side& after, Runtime& runtime,
                                        const std::stop_token& stop);

} // namespace graft
