#pragma once

#include "core/graph/graph.h"
#include "core/graph/model.h"

#include <array>
#include <filesystem>

namespace graft::quantize {

enum class Mode : std::uint8_t {
    Int8,
    Int16,   ///< 16-bit activations, 8-bit weights and a 64-bit bias.
    Dynamic, ///< 8-bit weights. Kernels quantize their float inputs as they run.
    Float16, ///< Weights only.
    Int4,    ///< Like `Dynamic`, with 4-bit weights where a kernel takes them.
};

inline constexpr std::array<std::string_view, 5> modeNames{"int8", "int16", "dynamic", "float16", "int4"};

/// Throws `Error` for a name that no mode has.
Mode modeNamed(std::string_view name);

struct Options {
    Mode mode = Mode::Int8;
    /// Refuse rather than leave an op in float.
    bool isStrict = false;
    bool isPerTensor = false;
    /// Use measured ranges as they are, round to the nearest step, and keep no op in float for the signal's sake.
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
    /// By the name of a result. See `Mix::wide`.
    std::vector<std::string> wideNodes;
    /// How many 4-bit weights share a scale; zero for a whole channel.
    std::int64_t block = 0;
    /// What the outputs must reach. See `Report::precision`.
    std::optional<double> minDecibels;
    /// By how many points the top-1 accuracy may fall.
    std::optional<double> maxDrop;
    /// Empty where folders name the classes.
    std::filesystem::path labels;

    bool hasGoal() const { return minDecibels || maxDrop; }
    Options inMode(Mode other) const;

    bool needsRanges() const { return mode == Mode::Int8 || mode == Mode::Int16; }
    DType activationType() const { return mode == Mode::Int16 ? DType::Int16 : DType::Int8; }
    bool protectsSignal() const { return !isStrict && !isPlain; }
    std::string_view modeName() const { return modeNames.at(static_cast<std::size_t>(mode)); }
    bool skips(const Graph& graph, NodeId id) const;
    bool widens(const Graph& graph, NodeId id) const;
    /// With ops named as the model names them. Throws `Error` for what cannot be meant.
    Options fittedTo(const Model& model, Diagnostics& warnings) const;
};

} // namespace graft::quantize
