#pragma once

#include "core/graph/graph.h"

namespace graft {

std::string quantizationText(const Quantization& quantization);
/// The real numbers of a constant with at most `limit` elements.
std::optional<std::string> constantText(const Graph& graph, ValueId id, std::size_t limit);
/// "filter", "input" or "input 2".
std::string inputRole(const Graph& graph, const Node& node, std::size_t slot);
std::string outputRole(const Node& node, std::size_t slot);
/// "int8 1×8, scale 0.5, zero point 3".
std::string encodingText(const Value& value);
/// "8120", "1.4 M".
std::string amountText(std::int64_t amount);
/// "812 B", "1.4 MB".
std::string byteText(std::int64_t bytes);
/// "31.2 dB", "exact".
std::string decibelText(double decibels);
/// "1 op", "3 ops".
std::string countText(std::int64_t count, std::string_view one, std::string_view many = {});

/// A long name with its middle left out.
std::string shortened(std::string_view name);
/// "a, b or c".
std::string alternativesText(std::span<const std::string_view> names);

} // namespace graft
