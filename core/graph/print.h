#pragma once

#include "core/graph/graph.h"

namespace graft {

std::string quantizationText(const Quantization& quantization);
/// The real numbers of a constant with at most `limit` elements.
std::optional<std::string> constantText(const Graph& graph, ValueId id, std::size_t limit);
/// "filter", "input" or "input 2".
std::string inputRole(const Graph& graph, const Node& node, std::size_t slot);
std::string outputRole(const Node& node, std::size_t slot);
/// "812 B", "1.4 MB".
std::string byteText(std::int64_t bytes);
/// "1 op", "3 ops".
std::string countText(std::int64_t count, std::string_view one, std::string_view many = {});

/// The graph as one line an op, free of names and ids: `%1 = CONV_2D+RELU(%0, <4×3×3×3>, [0, 1, 2, 3])`.
std::string print(const Graph& graph);

/// "a, b or c".
std::string alternativesText(std::span<const std::string_view> names);

} // namespace graft
