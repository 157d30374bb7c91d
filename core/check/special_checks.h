#pragma once

#include "core/check/side.h"
#include "core/data/dataset.h"
#include "core/rewrite/driver.h"

/// The checks that do more than compare two models on the same inputs.
namespace graft {

/// Checks a change after which the two models do not take the same inputs or give the same outputs: an edit of those,
/// or a conversion.
Verdict checkNewInterface(const Replacement& replacement, Fidelity fidelity, Runtime& runtime,
                          const std::stop_token& stop);

/// Adds to the failure of a conversion the op at which the two runtimes begin to differ. Where rounding to steps
/// explains that, nothing is proven either way.
Verdict tracedToItsOp(Verdict failure, const Replacement& conversion, Runtime& runtime, const std::stop_token& stop);

/// In a larger batch, each sample must get the result that it gets alone. Empty unless the inputs differ in their first
/// size alone, by one whole factor or by leaving it open.
std::optional<Verdict> checkLargerBatch(const Side& before, const Side& after, Runtime& runtime,
                                        const std::stop_token& stop);

/// Other checks compare what two graphs mean. This one runs the result as an application would, on LiteRT's own plan
/// for the memory, with and without XNNPACK. It fails if that goes wrong, unless it does for the original too.
Verdict checkDeployment(const Model& original, const Model& result, const std::optional<Dataset>& data,
                        Runtime& runtime, const std::stop_token& stop);

} // namespace graft
