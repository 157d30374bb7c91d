#pragma once

#include "core/graph/graph.h"
#include "core/graph/model.h"

#include <array>

namespace graft::quantize {

enum class Mode : std::uint8_t {
    Int8,
    Int16,   ///< 16-bit activations, 8-bit weights and a 64-bit bias.
    Dynamic, ///< 8-bit weights. Kernels quantize their float inputs as they run.
    Float16, ///< Weights only.
};

inline constexpr std::array<std::string_view, 4> modeNames{"int8", "int16", "dynamic", "float16"};

/// Throws `Error` for a name that no mode has.
Mode modeNamed(std::string_view name);

struct Options {
    Mode mode = Mode::Int8;
    /// Refuse rather than leave an op in float.
    bool isStrict = false;
    bool isPerTensor = false;
    /// Use measured ranges as they are, leave biases alone, and keep no op in float for the signal's sake.
    bool isPlain = false;
    DType inputType = DType::Float32;
    DType outputType = DType::Float32;
    std::vector<std::string> skippedOps;
    /// By the name of a result.
    std::vector<std::string> skippedNodes;
    /// The name of the target that must run the result, if any.
    std::string target;
    /// The oldest release of the runtime that must load it, if any.
    std::string runtime;
    /// The names of rules that are left out of the lowering for the target.
    std::vector<std::string> skippedRules;

    bool needsRanges() const { return mode == Mode::Int8 || mode == Mode::Int16; }
    DType activationType() const { return mode == Mode::Int16 ? DType::Int16 : DType::Int8; }
    bool protectsSignal() const { return !isStrict && !isPlain; }
    std::string_view modeName() const { return modeNames.at(static_cast<std::size_t>(mode)); }
    bool skips(const Graph& graph, NodeId id) const;
    /// With ops named as the model names them. Throws `Error` for what cannot be meant.
    Options fittedTo(const Model& model, Diagnostics& warnings) const;
};

} // namespace graft::quantize
