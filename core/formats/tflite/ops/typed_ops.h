#pragma once

#include "core/graph/edit.h"

/// Builtin ops from what a user types: the types of their constants, their usual options, and their results.
namespace graft::tflite {

std::vector<OpForm> opForms();
/// See `Dialect::addOp`.
ValueId addTypedOp(Edit& edit, const NewOp& op);

} // namespace graft::tflite
