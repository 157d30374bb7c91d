#pragma once

#include "core/graph/graph.h"
#include "core/graph/model.h"

/// Graphs with the structure of large real models. The first two also run.
namespace graft::test {

/// Attention layers that all read one mask, with a min/max pair in each. With a seed other than zero, the layers
/// differ from each other in their heads, their extra ops and the sizes of their boxes.
Graph transformer(int ops, unsigned seed = 0);

/// Square dense layers, each followed by a min/max pair. Two rewrites fit each.
Graph clampedLayers(int layers, std::int64_t width);

/// An encoder and a decoder, joined by nested skip connections.
Graph uNet(int levels);

/// One tensor that feeds many alike branches, which then join.
Graph fanOut(int branches);

// These run too, and have about so many ops.
/// Irregular layers with transposes and a clamp in each, all joined by one mask.
Graph maskedLayers(int ops);
/// Branches with a pair of transposes in each, which one op joins.
Graph transposedBranches(int ops);
/// Small convolutions, in one row or side by side.
Graph deepLayers(int ops);
Graph wideLayers(int ops);
/// A dense layer, then a WHILE of so many turns over a dense layer of 4 × 4 and a min/max pair. With no turns, an input
/// says how many.
Model loopOverLayer(std::optional<std::int64_t> turns);
/// Each has a subgraph of its own, which several rules match.
Model manySignatures(int count);

} // namespace graft::test
