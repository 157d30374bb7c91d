#pragma once

#include "core/graph/ids.h"
#include "core/graph/native.h"

namespace graft {

/// What an op means to the rules, whatever its format calls it.
enum class Kind : std::uint8_t {
    Opaque,      ///< May have state or effects: it is never moved, merged or removed.
    Pure,        ///< A function of its inputs, and nothing more is known.
    Elementwise, ///< Any element-wise op that is not named below. Its operands broadcast.
    Identity,
    Cast,
    Round, ///< To a whole number, in any direction.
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
    Clip, ///< Between any two numbers.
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
    BiasAdd,
    BatchNorm,
    MaxPool,
    AveragePool,
    Quantize,
    Dequantize,
    FakeQuant,
    FakeQuantPerChannel,
    Densify,
};

inline const std::vector<Kind> reshapeKinds{Kind::Reshape, Kind::Squeeze, Kind::ExpandDims};
/// The ops with weights. Their operands are the input, the weights and the bias.
inline const std::vector<Kind> layerKinds{Kind::Conv, Kind::DepthwiseConv, Kind::TransposeConv, Kind::FullyConnected};
inline const std::vector<Kind> fakeQuantKinds{Kind::FakeQuant, Kind::FakeQuantPerChannel};

/// An op as its file has it.
struct Node {
    std::string op;
    Kind kind = Kind::Opaque;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<ValueId> intermediates;
    /// Control edges: values that it does not read, but that must be computed before it runs.
    std::vector<ValueId> controls;
    Attributes attributes;
    /// A node that was only rewired to equal inputs keeps this pointer; any other change replaces it.
    std::shared_ptr<const Native> native;

    /// Calls `visit` for each input that is present, and then for each control.
    template <typename Visit>
    void forEachAwaited(Visit visit) const
    {
        for (const auto* list : {&inputs, &controls}) {
            for (const ValueId id : *list) {
                if (id != noValue)
                    visit(id);
            }
        }
    }
};

} // namespace graft
