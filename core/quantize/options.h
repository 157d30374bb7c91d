#pragma once

#include "core/graph/graph.h"

#include <array>

namespace graft::quantize {

enum class Mode : std::uint8_t {
    Int8,
    Int16,   ///< 16-bit activations, 8-bit weights and a 64-bit bias.
    Dynamic, ///< 8-bit weights. Kernels quantize their float inputs as they run.
    Float16, ///< Weights only.
};

inline constexpr std::array<std::string_view, 4> modeNames{"int8", "int16", "dynamic", "float16"};

struct Options {
    Mode mode = Mode::Int8;
    /// Refuse rather than leave an op in float.
    bool isStrict = false;
    bool isPerTensor = false;
    /// Use measured ranges as they are, and leave biases alone.
    bool isPlain = false;
    DType inputType = DType::Float32;
    DType outputType = DType::Float32;
    std::vector<std::string> skippedOps;
    /// By the name of a result.
    std::vector<std::string> skippedNodes;

    bool needsRanges() const { return mode == Mode::Int8 || mode == Mode::Int16; }
    DType activationType() const { return mode == Mode::Int16 ? DType::Int16 : DType::Int8; }
    bool skips(const Graph& graph, NodeId id) const;
};

} // namespace graft::quantize
