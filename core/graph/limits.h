#pragma once

#include <cstdint>

/// What a file may ask of Graft. Each is far above any real model, and is stated in docs/files.md.
namespace graft::limits {

// Over all subgraphs. In a frozen graph, constants and inputs count as ops.
inline constexpr std::int64_t ops = 1'000'000;
inline constexpr std::int64_t tensors = 4'000'000;
inline constexpr std::int64_t subgraphs = 100'000;
/// The tables of a FlatBuffer, or the messages of a GraphDef.
inline constexpr std::int64_t records = 16'000'000;

inline constexpr std::int64_t rank = 64;
/// Of the messages in a GraphDef, and of subgraphs that run each other.
inline constexpr int nesting = 100;

/// What a file may stand for beyond its own size, by pointing at a part many times or by only counting results.
inline constexpr std::int64_t repeatedBytes = 64'000'000;
/// The constants of a frozen graph that a short list stands for, together.
inline constexpr std::int64_t splatBytes = 1'000'000'000;
/// The sparse tensors of a model, together, once they are dense.
inline constexpr std::int64_t sparseBytes = 4'000'000'000;
/// The files in the ZIP after a model, together.
inline constexpr std::int64_t unpackedBytes = 1'000'000'000;
/// One tensor that the runtime is asked to compute.
inline constexpr std::int64_t computedBytes = 8'000'000'000;
/// One sample from a file that has no shape of its own, and a whole table of samples as text.
inline constexpr std::int64_t sampleBytes = 1'000'000'000;
inline constexpr std::int64_t tableBytes = 500'000'000;
/// The random inputs for one run of a check, together.
inline constexpr std::int64_t randomInputBytes = 1'000'000'000;

} // namespace graft::limits
