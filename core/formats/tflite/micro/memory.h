#pragma once

#include "core/graph/model.h"

/// LiteRT for Microcontrollers, with its reference kernels. It takes all memory from one arena, and never resizes.
namespace graft::micro {

/// A tensor or a kernel's scratch space, from the op that writes it to the last that reads it.
struct Allocation {
    /// `noValue` for scratch space.
    ValueId tensor = noValue;
    std::int64_t bytes = 0;
    /// Positions in the order of execution. An input is there before the first op, at -1.
    std::int64_t first = 0;
    std::int64_t last = 0;
};

bool needsScratch(const Graph& graph, NodeId id);
std::int64_t bytesInArena(const Graph& graph, ValueId id);
std::vector<Allocation> allocationsOf(const Graph& graph, const std::vector<NodeId>& order);
/// The room that Micro's planner needs for them: it puts the largest first, each at the lowest place that is free.
std::int64_t plannedBytes(const Graph& graph, const std::vector<NodeId>& order);

struct Memory {
    std::int64_t activationBytes = 0;
    /// With what Micro keeps for each tensor and op, as measured with 64-bit pointers, and a margin.
    std::int64_t arenaBytes = 0;
    /// Of the main graph.
    std::vector<Allocation> allocations;
    /// For each of its ops, the bytes that are alive while it runs.
    Ints liveBytes;
};

Memory memoryOf(const Model& model);
/// The size of the file. The runtime's own code comes on top.
std::int64_t flashBytes(const Model& model);
std::string memoryText(const Memory& memory, std::int64_t flashBytes);

} // namespace graft::micro
