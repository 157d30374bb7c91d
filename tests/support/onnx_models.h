#pragma once

#include "core/formats/onnx/file/wire.h"
#include "core/graph/model.h"

namespace graft::test {

/// Writes an ONNX file from lines like these, separated by semicolons:
///
///     x: float32 batch 3 8 8          an input; a name stands for a dynamic size
///     w ~ 4 3 3 3                     random weights
///     a b = Split(Relu(x), [1, 2], axis=1)
///
/// Numbers are int64 unless they are inside `Float` or `Int32`, and `_` leaves an input out. The results of the last
/// line are the outputs.
class OnnxText {
public:
    OnnxText(int opset, std::string_view lines);

    /// For fields that the lines cannot give.
    onnx::MessageWriter graph;
    onnx::MessageWriter model;

    Buffer bytes() const;
    Model read() const;
};

/// "Conv Relu": the ops of the main graph, in order.
std::string opsOf(const Model& model);

} // namespace graft::test
