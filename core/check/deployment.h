#pragma once

#include "core/check/side.h"
#include "core/data/dataset.h"

namespace graft {

/// Other checks compare what two graphs mean. This one runs the result as an application would, on LiteRT's own plan
/// for the memory, with and without XNNPACK. It fails if that goes wrong, unless it does for the original too.
Verdict checkDeployment(const Model& original, const Model& result, const std::optional<Dataset>& data,
                        Runtime& runtime, const std::stop_token& stop);

} // namespace graft
