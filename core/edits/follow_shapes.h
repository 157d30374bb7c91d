#pragma once

#include "core/graph/edit.h"

namespace graft::edits {

enum class Constants : std::uint8_t { Stay, Follow };

/// Gives new shapes to all that comes after some changed tensors and ops. `before` is the graph before the edit, in
/// which no op has been added since. With `Follow`, the sizes that ops hold as constants change too. Throws `Error`
/// naming the first op that cannot follow.
void followShapes(Edit& edit, const Graph& before, Constants constants);

/// The target that does to `input` what `oldTarget` did to `oldInput`; empty if there is none, or no telling which.
std::optional<Shape> adaptedTarget(const Shape& oldInput, const Shape& oldTarget, const Shape& input);

} // namespace graft::edits
