#pragma once

#include "core/formats/tflite/quantize/integer_graph.h"
#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

/// Runs the float model and the quantized one side by side on the first samples, and fills in the decibels of the
/// outputs and of the ops that the report lists.
void measureErrors(Report& report, const Model& floats, const Model& quantized,
                   const std::vector<QuantizedGraph>& graphs, const Dataset& data, Runtime& runtime,
                   const std::stop_token& stop);

} // namespace graft::quantize
