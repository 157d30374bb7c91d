#pragma once

#include "core/graph/node.h"

namespace graft {

enum class Activation : std::uint8_t { None, Relu, ReluN1To1, Relu6, Other };

/// The reductions whose rounding may depend on the order of the elements.
enum class Reduction : std::uint8_t { Other, Sum, Mean, Product };

/// An op's settings, whether its format keeps them as attributes or as constant inputs. Axes are never negative.
struct Params {
    /// Transpose: the permutation. Reduce, Squeeze: the axes. Pack, Concat, Split, Gather: the one axis.
    Ints axes;
    /// Reshape, BroadcastTo: the target. Slice: the sizes. Tile: the copies. ResizeNearest, space and batch ops: two,
    /// for H and W.
    Ints sizes;
    /// Slices: the bounds. Pad, SpaceToBatch, BatchToSpace: the amounts before and after each axis.
    Ints begin;
    Ints end;
    /// StridedSlice: one an axis. Convolutions: H and W.
    Ints strides;
    Ints dilations;
    /// Convolutions: the height and width of the filter. Read only.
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

    bool operator==(const Params&) const = default;
};

/// A node as the rules read and write it.
struct Op {
    Kind kind = Kind::Pure;
    /// The inputs that carry data. Convolutions and FullyConnected have input, weights and bias (or `noValue`).
    std::vector<ValueId> operands;
    Params params;
    Activation activation = Activation::None;
    /// The node that this was read from. Writing the op back keeps all that the fields above do not cover.
    std::shared_ptr<const Node> origin;
};

} // namespace graft
