#pragma once

#include "core/formats/tflite/quantize/report.h"

namespace graft::quantize {

struct Quantized {
    /// One pass, and one more if inputs or outputs change their type.
    Rewrite rewrite;
    std::vector<std::string> notes;
    Report report;
};

/// Throws `Refused` if the options cannot be met, and `Error` if the model or the data cannot be used.
Quantized quantizeModel(const Model& model, const Options& asked, const std::optional<Dataset>& data, Runtime& runtime,
                        const Progress& progress = {}, const std::stop_token& stop = {});

} // namespace graft::quantize
