#pragma once

#include "core/io/format.h"

namespace graft::onnx {

const Format& format();
/// What an op means depends on the version of the operator set, so each version has a dialect.
const Dialect& dialect(int opset);
/// Zero for a graph of another format.
int opsetOf(const Graph& graph);

/// Empty if the bytes are of another format. Files of weights are looked for beside `path`.
std::optional<Model> read(const Buffer& file, const std::filesystem::path& path);
Written write(const Model& model, const std::filesystem::path& path);

struct Runnable {
    std::vector<Buffer> model;
    /// The file that the model calls `weightsName`. Only a large model has one.
    std::vector<Buffer> weights;
};

inline constexpr std::string_view weightsName = "weights";

/// One graph as a model of its own. Its nodes are named "GRAPH.ID".
Runnable writeForRunning(const Model& model, std::size_t graph, const std::vector<ValueId>& inputs,
                         const std::vector<ValueId>& outputs);

Model toTflite(const Graph& source, Conversion::Purpose purpose);

} // namespace graft::onnx
