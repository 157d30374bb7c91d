#pragma once

#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

/// Fills in what each op costs the outputs, and what it would cost to keep it in float. The noise must be measured.
///
/// An output's noise is traced back through the graph. At each op, the part that the op's own noise explains stays
/// there, and the rest goes to the ops before it, by how noisy each of their results is.
void rankOps(Report& report, const Model& floats);

} // namespace graft::quantize
