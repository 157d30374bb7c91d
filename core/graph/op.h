#pragma once

#include "core/graph/node.h"

#include <optional>

namespace graft {

enum class Activation : std::uint8_t { None, Relu, ReluN1To1, Relu6, Other };

/// The reductions whose rounding may depend on the order of the elements.
enum class Reduction : std::uint8_t { Other, Sum, Mean, Product };

/// The evenly spaced numbers that a FakeQuant rounds to.
struct FakeQuantRange {
    /// One for the tensor, or one for each index along its last axis. Empty if they are computed.
    std::vector<float> min;
    std::vector<float> max;
    std::int64_t bits = 8;
    /// The lowest step is left out.
    bool isNarrow = false;

    bool operator==(const FakeQuantRange&) const = default;
};

/// An op's settings, whether its format keeps them as attributes or as constant inputs. Axes are never negative.
struct Params {
    /// Transpose: the permutation. Reduce, Squeeze: the axes. Pack, Concat, Split, Gather: the one axis.
    Ints axes;
    /// Reshape, BroadcastTo: the target. Slice: the sizes. Tile: the copies. ResizeNearest, space and batch ops: two,
    /// for H and W.
    Ints sizes;
    /// Slices: the bounds. Pad, SpaceToBatch, BatchToSpace: the amounts before and after each axis.
    /// Convolutions and pools: explicit padding of H and W, if they have that.
    Ints begin;
    Ints end;
    /// StridedSlice: one an axis. Convolutions and pools: H and W.
    Ints strides;
    Ints dilations;
    /// Convolutions and pools: the height and width of the window.
    Ints kernel;
    /// StridedSlice: one bit an axis.
    std::int64_t beginMask = 0;
    std::int64_t endMask = 0;
    std::int64_t shrinkMask = 0;
    bool keepDims = false;
    /// Reduce. Read only.
    Reduction reduction = Reduction::Other;
    /// Pad: the border is zero, rather than a mirror image or another number. Read only.
    bool padsWithZero = false;
    bool samePadding = false;
    bool halfPixelCenters = false;
    bool alignCorners = false;
    /// Convolutions, pools, BiasAdd, BatchNorm: the channels are axis 1 rather than the last.
    bool channelsFirst = false;
    /// Layers: the axis of the weights along which the output channels lie. Read only.
    std::size_t weightAxis = 0;
    /// BatchNorm: what is added to the variance. Empty if it takes its statistics from the batch. Read only.
    std::optional<double> epsilon;
    /// Clip: the two bounds.
    FakeQuantRange range;

    bool operator==(const Params&) const = default;
};

/// A node as the rules read and write it.
struct Op {
    Kind kind = Kind::Pure;
    /// The inputs that carry data. Convolutions and FullyConnected have input, weights and bias (or `noValue`).
    /// BatchNorm has input, scale, offset, mean and variance.
    std::vector<ValueId> operands;
    Params params;
    Activation activation = Activation::None;
    /// The node that this was read from. Writing the op back keeps all that the fields above do not cover.
    std::shared_ptr<const Node> origin;
};

} // namespace graft
