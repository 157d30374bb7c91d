#pragma once

#include "core/formats/onnx/ops/formulas.h"

namespace graft::onnx {

/// That of an Einsum, with one character for each axis. The axes of an ellipsis have digits.
struct Equation {
    std::vector<std::string> inputs;
    std::string result;
};

Equation equationOf(const Use& use);

} // namespace graft::onnx
