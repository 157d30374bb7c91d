#pragma once

#include "core/graph/ids.h"
#include "core/graph/native.h"

namespace graft {

/// What an op means to the rules, whatever its format calls it.
enum class Kind : std::uint8_t {
    Opaque,      ///< May have state or effects: it is never moved, merged or removed.
    Pure,        ///< A function of its inputs, and nothing more is known.
    Elementwise, ///< Any element-wise op that is not named below. Its operands broadcast.
    Cast,
    Add,
    Sub,
    Mul,
    Div,
    Minimum,
    Maximum,
    Prelu,
    Relu,
    Relu6,
    ReluN1To1,
    Relu0To1,
    HardSwish,
    Reshape,
    Squeeze,
    ExpandDims,
    Transpose,
    BroadcastTo,
    Tile,
    Pack,
    Concat,
    Split,
    Slice,
    StridedSlice,
    Gather,
    Pad,
    Reduce,
    ResizeNearest,
    SpaceToBatch,
    BatchToSpace,
    ShapeOf,
    Conv,
    DepthwiseConv,
    TransposeConv,
    FullyConnected,
    MaxPool,
    AveragePool,
    Quantize,
    Dequantize,
    FakeQuant,
    Densify,
};

/// An op as its file has it.
struct Node {
    std::string op;
    Kind kind = Kind::Opaque;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<ValueId> intermediates;
    Attributes attributes;
    /// A node that was only rewired to equal inputs keeps this pointer; any other change replaces it.
    std::shared_ptr<const Native> native;
};

} // namespace graft
