#pragma once

#include "core/graph/constant.h"
#include "core/rewrite/rule.h"

/// Questions that several rules ask of a graph.
namespace graft {

inline const std::string tooDynamicToReshape = "a reshape would need more than one dynamic dimension";

/// Ops whose operands broadcast to the shape of their result, element for element.
const std::vector<Kind>& elementwiseKinds();

/// Whether its result has the elements of its input, in the same order.
bool keepsElements(Kind kind);

/// Whether a Reshape can name this shape: it has one -1 at most, and no 0 that would leave the -1 undecided.
bool isReshapeTarget(const TensorType& type);

/// The input of the Reshape, Squeeze or ExpandDims that makes a value, if that keeps its encoding; or `noValue`.
ValueId reshapedFrom(const Graph& graph, ValueId id);

/// Whether the two are sure to have one shape, given that they have as many elements.
bool haveSameShape(const Graph& graph, ValueId first, ValueId second);

/// The number that a constant operand holds throughout, if it does not broadcast the other operand.
std::optional<double> scalarBeside(const Graph& graph, ValueId constant, ValueId other);

/// The amounts that SAME padding adds before and after an axis; empty if they depend on a dynamic size.
std::optional<std::pair<std::int64_t, std::int64_t>> samePadding(std::int64_t size, std::int64_t kernel,
                                                                 std::int64_t stride, std::int64_t dilation);

/// Whether a nearest-neighbour resize by a whole factor is exact without half-pixel centres. Its kernel multiplies by
/// the reciprocal in float32.
bool cornersAreExact(std::int64_t size, std::int64_t enlarged);

/// The nodes that compute a list of sizes from constants and from the shapes of tensors, if that is all it takes.
std::optional<std::vector<NodeId>> shapeComputation(const Graph& graph, ValueId id);

/// Whether a convolution is in the form that every format has: channels last, and no explicit padding.
bool isPlainWindow(const Params& params);

/// Whether anything but these nodes needs the result of one before the last.
bool isUsedOutside(const Graph& graph, const std::vector<NodeId>& nodes);

/// "CONV_2D, RELU": the ops of some nodes.
std::string opNames(const Graph& graph, const std::vector<NodeId>& nodes);

} // namespace graft
