#pragma once

#include "core/graph/graph.h"

namespace graft::quantize {

/// How the scales of an op's float tensors relate. Tensors of other types stay as they are.
enum class Scales : std::uint8_t {
    Own,          ///< Each has its own.
    Shared,       ///< It moves or selects elements, so all have the same.
    SharedAtZero, ///< Likewise, and it writes stored zeros, so the zero point is 0.
    FixedResult,  ///< The kernel prescribes that of the result.
    Layer,        ///< Symmetric weights by channel, and a bias at the product of the scales.
    Recurrent,
    Variable,  ///< It reads or writes a resource variable, all of whose uses have the same.
    Any,       ///< It looks at the shape alone.
    Unchanged, ///< It computes nothing in float: it passes tensors to a subgraph, or converts them.
};

struct Constraint {
    std::string_view names;
    Scales scales = Scales::Own;
    bool hasInt16 = true;
    /// FixedResult: in int8. In int16 it is always 1/32768.
    float scale = 0;
    std::int64_t zeroPoint = 0;
};

/// Null for an op that has no int8 kernel.
const Constraint* constraintOf(const Graph& graph, NodeId id);
/// Of a builtin op.
const Constraint* constraintOf(const Node& node);

/// Whether its int8 kernel computes on the stored integers, which gives other results than the float op.
bool ignoresScales(const Node& node);

inline bool sharesScales(Scales scales)
{
    return scales == Scales::Shared || scales == Scales::SharedAtZero;
}

bool isFloat32(const Graph& graph, ValueId id);
/// A float32 tensor that is computed or comes in.
bool isActivation(const Graph& graph, ValueId id);

} // namespace graft::quantize
