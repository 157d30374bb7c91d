#pragma once

#include "core/graph/constant.h"

/// Settings that both the dialect and the conversion read from a node.
namespace graft::graphdef {

bool isChannelsFirst(const Node& node);

/// The layout, strides, dilations and padding of a convolution or a pool, and a pool's window. Empty unless it
/// slides over height and width alone.
std::optional<Params> windowOf(const Node& node);
void writeWindow(Node& node, const Params& params);

/// Empty in training mode.
std::optional<double> epsilonOf(const Node& batchNorm);

/// `min` and `max` are the inputs, for the ops that have those.
FakeQuantRange rangeOf(const Node& fakeQuant, const std::optional<Constant>& min, const std::optional<Constant>& max);

} // namespace graft::graphdef
